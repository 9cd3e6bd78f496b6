#include "model/inspection.hpp"

#include <fmt/format.h>

#include "device/inspection.hpp"

namespace klens {

std::vector<Subject> list_subjects(const std::vector<PlatformReport>& platforms, const Properties& gl) {
    std::vector<Subject> subjects;
    for (const PlatformReport& platform : platforms) {
        for (const DeviceReport& device : platform.devices) {
            subjects.push_back({fmt::format("{}  {}", device.index, device.name), all_properties(device),
                                to_json(device), device});
        }
    }
    for (const PlatformReport& platform : platforms) {
        const std::string name = platform.properties.empty() ? "" : platform.properties.front().text;
        subjects.push_back({"Platform: " + name, platform.properties, to_json(platform.properties)});
    }
    subjects.push_back({"OpenGL: " + gl.at(0).text, gl, to_json(gl)});
    return subjects;
}

void Inspection::add_saved(const std::filesystem::path& file) {
    const std::vector<DeviceReport> devices = load_device_reports(file);
    const auto type_of = [](const Subject& one) {
        return one.json.value("properties", Json::object()).value("CL_DEVICE_TYPE", Json());
    };
    const std::size_t first = subjects.size();
    for (const DeviceReport& device : devices)
        subjects.push_back({fmt::format("{}: {}", file.filename().string(), device.name),
                            all_properties(device), to_json(device), device, true});
    against = first;
    for (std::size_t i = subjects.size(); i-- > first;) {
        if (type_of(subjects[i]) == type_of(subjects.at(subject))) against = i;
    }
    page = InspectorPage::Table;
}

void Inspection::cycle(bool compared) {
    if (subjects.empty()) return;
    if (compared) page = InspectorPage::Table;
    if (!compared) {
        subject = (subject + 1) % subjects.size();
        return;
    }
    std::size_t next = against ? *against + 1 : 0;
    if (next == subject) ++next;
    against = next < subjects.size() ? std::optional(next) : std::nullopt;
}

std::vector<PropertyPair> Inspection::rows() const {
    std::vector<PropertyPair> pairs = pair_up(
        subjects.at(subject).properties, against ? subjects.at(*against).properties : Properties{}, search);
    if (against && only_differences)
        std::erase_if(pairs, [](const PropertyPair& pair) { return !pair.differs(); });
    return pairs;
}

}  // namespace klens
