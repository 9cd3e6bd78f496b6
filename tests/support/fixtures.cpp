#include "support/fixtures.hpp"
#include "filter/reading.hpp"

#include <cmath>
#include <cstdlib>
#include <random>

#include "image/encode.hpp"
#include "klens/error.hpp"
#include "support/os.hpp"

namespace klens::test {

Device test_device() {
    const std::vector<Device> devices = list_devices();
    const auto gpu = std::ranges::find(devices, "GPU", &Device::kind);
    return gpu != devices.end() ? *gpu : devices.front();
}

bool has_cpu() {
    return std::ranges::any_of(list_devices(), &Device::is_cpu);
}

ContextOptions test_options(std::optional<Form> form) {
    return {form, cache_directory()};
}

Context test_context(std::optional<Form> form) {
    const std::vector<Device> devices = list_devices();
    const auto cpu = std::ranges::find_if(devices, &Device::is_cpu);
    // Without a disk cache: PoCL compiles once more to fill it, and keeps its own.
    return {form == Form::Cpu && cpu != devices.end() ? *cpu : test_device(), {form}};
}

Chain chain_of(std::initializer_list<std::string_view> specs) {
    Chain chain;
    for (const std::string_view spec : specs) chain.push_back(parse_spec(spec));
    return chain;
}

Stage stage_from_text(std::string_view text, const std::vector<std::string>& binds,
                      std::string_view options) {
    HostSetup given;
    for (const std::string& bind : binds) given.add_bind(bind, {});
    given.add_build_options(options, {});
    return Stage(std::make_shared<Filter>(parse_filter(text, "/nowhere/mine.cl", "", given)));
}

Image patchy_picture(Size size, Depth depth, Alpha alpha, unsigned seed) {
    Image image(size, depth);
    std::mt19937 random(seed);
    const auto unit = [&] { return static_cast<double>(random() % 10001) / 10000; };
    std::array<Rgba, 7> palette{};
    for (Rgba& colour : palette) colour = {unit(), unit(), unit(), 1};
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) {
            Rgba pixel = palette.at((x / 9 + 3 * (y / 6)) % palette.size());
            for (int c = 0; c < 3; ++c)
                pixel.at(c) = std::clamp(pixel.at(c) + 0.2 * (unit() - 0.5), 0.0, 1.0);
            if (alpha == Alpha::Varied)
                pixel[3] = std::array{unit(), 0.0, 1.0 / 255, 1.0}.at((x / 13 + y / 11) % 4);
            set_pixel(image, x, y, pixel);
        }
    }
    return image;
}

Image grayed(Image picture) {
    for (int y = 0; y < picture.size().height; ++y) {
        for (int x = 0; x < picture.size().width; ++x) {
            const Rgba p = get_pixel(picture, x, y);
            set_pixel(picture, x, y, {p[1], p[1], p[1], p[3]});
        }
    }
    return picture;
}

Image flat_picture(Size size, Depth depth, const Rgba& colour) {
    Image image(size, depth);
    for (int y = 0; y < size.height; ++y) {
        for (int x = 0; x < size.width; ++x) set_pixel(image, x, y, colour);
    }
    return image;
}

double largest_difference(const Image& a, const Image& b) {
    if (a.size() != b.size()) throw Error("the pictures differ in size");
    double largest = 0;
    for (int y = 0; y < a.size().height; ++y) {
        for (int x = 0; x < a.size().width; ++x) {
            const Rgba p = get_pixel(a, x, y);
            const Rgba q = get_pixel(b, x, y);
            for (std::size_t c = 0; c < 4; ++c)
                largest =
                    std::isnan(p.at(c) - q.at(c)) ? INFINITY : std::max(largest, std::abs(p.at(c) - q.at(c)));
        }
    }
    return largest;
}

double psnr(const Image& a, const Image& b) {
    double sum = 0;
    for (int y = 0; y < a.size().height; ++y) {
        for (int x = 0; x < a.size().width; ++x) {
            for (std::size_t c = 0; c < 3; ++c)
                sum += std::pow(get_pixel(a, x, y).at(c) - get_pixel(b, x, y).at(c), 2);
        }
    }
    return -10 * std::log10(sum / (3.0 * static_cast<double>(a.size().area())));
}

std::filesystem::path test_file(std::string_view name) {
    const char* moved = std::getenv("KLENS_TEST_SOURCES");
    return std::filesystem::path(moved != nullptr ? moved : KLENS_TEST_SOURCES) / name;
}

Scratch::Scratch() {
    std::string pattern = (std::filesystem::temp_directory_path() / "klens 100%s,a:b'XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot make a temporary folder");
    path_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
    std::filesystem::create_directories((path_ / name).parent_path());
    write_file(path_ / name, content);
    return *this / name;
}

std::string Scratch::write(std::string_view name, const Image& image) const {
    save_image(image, write(name, ""));
    return *this / name;
}

ScopedVariable::ScopedVariable(const char* name, const std::string& value) : name_(name) {
    setenv(name, value.c_str(), 1);
}

ScopedVariable::~ScopedVariable() {
    unsetenv(name_);
}

}  // namespace klens::test
