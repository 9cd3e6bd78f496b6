#include "gui/gui.hpp"

#include <GLFW/glfw3.h>

#include <map>
#include <utility>

#include "gui/imgui_compat.hpp"
#include "interop/gl.hpp"
#include "support/text.hpp"

namespace klens {

namespace {

const char* paste_text() {
    return glfwGetClipboardString(nullptr);
}

void copy_text(const char* text) {
    glfwSetClipboardString(nullptr, text);
}

/// Only those that edit text matter to ImGui. Letters follow the keyboard's layout.
void forward_key(const InputEvent& event) {
    static const std::map<int, ImGuiKey> editing{
        {GLFW_KEY_TAB, ImGuiKey_Tab},          {GLFW_KEY_LEFT, ImGuiKey_LeftArrow},
        {GLFW_KEY_RIGHT, ImGuiKey_RightArrow}, {GLFW_KEY_HOME, ImGuiKey_Home},
        {GLFW_KEY_END, ImGuiKey_End},          {GLFW_KEY_INSERT, ImGuiKey_Insert},
        {GLFW_KEY_DELETE, ImGuiKey_Delete},    {GLFW_KEY_BACKSPACE, ImGuiKey_Backspace},
        {GLFW_KEY_ENTER, ImGuiKey_Enter},      {GLFW_KEY_KP_ENTER, ImGuiKey_Enter},
        {GLFW_KEY_ESCAPE, ImGuiKey_Escape}};
    static const std::map<std::string, ImGuiKey> letters{{"A", ImGuiKey_A}, {"C", ImGuiKey_C},
                                                         {"V", ImGuiKey_V}, {"X", ImGuiKey_X},
                                                         {"Y", ImGuiKey_Y}, {"Z", ImGuiKey_Z}};
    const bool down = event.action != GLFW_RELEASE;
    // X11 reports the modifiers as they were before the event.
    const auto is_held = [&](int flag, int left, int right) {
        return event.code == left || event.code == right ? down : (event.modifiers & flag) != 0;
    };
    imgui::set_modifiers(is_held(GLFW_MOD_CONTROL, GLFW_KEY_LEFT_CONTROL, GLFW_KEY_RIGHT_CONTROL),
                         is_held(GLFW_MOD_SHIFT, GLFW_KEY_LEFT_SHIFT, GLFW_KEY_RIGHT_SHIFT));
    if (const auto key = editing.find(event.code); key != editing.end()) imgui::set_key(key->second, down);
    if (const auto key = letters.find(key_name({.code = event.code, .scancode = event.scancode}));
        key != letters.end())
        imgui::set_key(key->second, down);
}

int cursor_shape(ImGuiMouseCursor cursor) {
    switch (cursor) {
        case ImGuiMouseCursor_TextInput: return GLFW_IBEAM_CURSOR;
        case ImGuiMouseCursor_ResizeNS: return GLFW_VRESIZE_CURSOR;
        case ImGuiMouseCursor_ResizeEW: return GLFW_HRESIZE_CURSOR;
        case ImGuiMouseCursor_Hand: return GLFW_HAND_CURSOR;
        default: return GLFW_ARROW_CURSOR;
    }
}

}  // namespace

Gui::Gui(Window& window, float content_scale) : window_(window), content_scale_(content_scale) {
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.ConfigInputTextCursorBlink = false;  // Blinking would need frames while nothing happens.
    fonts_ = apply_theme(content_scale / window.pixel_ratio(), window.pixel_ratio());
    imgui::connect_input<paste_text, copy_text>();
    ImGui_ImplOpenGL3_Init("#version 330 core");
}

Gui::~Gui() {
    ImGui_ImplOpenGL3_Shutdown();

    ImGui::DestroyContext();
}

std::optional<KeyStroke> Gui::replay_events() {
    using enum InputEvent::Kind;

    bool moved = false;
    for (; !window_.events.empty(); window_.events.pop_front()) {
        const InputEvent event = window_.events.front();
        if (event.kind == Motion) {
            mouse_ = {static_cast<float>(event.x), static_cast<float>(event.y)};
            moved = true;
        } else if (event.kind == Scroll) {
            imgui::add_scroll(static_cast<float>(event.x), static_cast<float>(event.y));
        } else if (event.kind == Character) {
            ImGui::GetIO().AddInputCharacter(static_cast<unsigned>(event.code));
        } else {
            break;
        }
    }
    // A widget must see the pointer arrive, or a drag end, before the button changes.
    if (window_.events.empty() || (moved && window_.events.front().kind == Button)) return std::nullopt;
    const InputEvent event = window_.events.front();
    window_.events.pop_front();
    ++inputs_;
    if (event.kind == Button) {
        if (event.code < std::ssize(buttons_)) buttons_.at(event.code) = event.action == GLFW_PRESS;
        return std::nullopt;
    }
    forward_key(event);
    // The character that a key types belongs to the same frame, or a key that opens a text box would type
    // into it.
    for (; !window_.events.empty() && window_.events.front().kind == Character; window_.events.pop_front()) {
        ImGui::GetIO().AddInputCharacter(static_cast<unsigned>(window_.events.front().code));
    }
    if (event.action == GLFW_RELEASE) return KeyStroke{key_name(event), KeyStroke::Kind::Release};
    return KeyStroke{key_name(event),
                     event.action == GLFW_PRESS ? KeyStroke::Kind::Press : KeyStroke::Kind::Repeat};
}

std::optional<KeyStroke> Gui::begin_frame() {
    std::optional<KeyStroke> key = frames_to_hold_ == 0 ? replay_events() : std::nullopt;
    frames_to_hold_ = std::max(frames_to_hold_ - 1, 0);
    if (key && key->name == "Enter" && key->kind == KeyStroke::Kind::Press) hold_input();
    ImGui_ImplOpenGL3_NewFrame();
    ImGuiIO& io = ImGui::GetIO();
    const auto [width, height] = window_.framebuffer_size();
    const float ratio = window_.pixel_ratio();
    io.DisplaySize = {static_cast<float>(width) / ratio, static_cast<float>(height) / ratio};
    io.DisplayFramebufferScale = {ratio, ratio};
    const Clock::time_point before = std::exchange(last_frame_, Clock::now());
    io.DeltaTime = std::max(std::chrono::duration<float>(last_frame_ - before).count(), 1e-6F);
    imgui::set_mouse(mouse_, buttons_);
    ImGui::NewFrame();
    return key;
}

std::string Gui::end_frame() {
    const bool popup = ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopupId | ImGuiPopupFlags_AnyPopupLevel);
    const bool wanted = popup || ImGui::GetIO().WantTextInput;
    if (std::exchange(wants_keyboard_, wanted) != wanted) hold_input();
    if (ImGui::IsMousePosValid()) window_.set_cursor(cursor_shape(ImGui::GetMouseCursor()));
    ImGui::Render();
    std::string drawn;
    const ImDrawData& data = *ImGui::GetDrawData();
    for (int i = 0; i < data.CmdListsCount; ++i) {
        const ImVector<ImDrawVert>& vertices = data.CmdLists[i]->VtxBuffer;
        drawn += digest({reinterpret_cast<const char*>(vertices.Data),
                         static_cast<std::size_t>(vertices.size_in_bytes())});
    }
    return drawn;
}

void Gui::draw(const std::function<void()>& draw_below) const {
    const auto [width, height] = window_.framebuffer_size();
    glViewport(0, 0, width, height);
    // Clearing is far cheaper than filling for a software renderer, so this is the panels' background.
    const ImVec4 background = ImGui::ColorConvertU32ToFloat4(colour::panel);
    glClearColor(background.x, background.y, background.z, 1);
    glClear(GL_COLOR_BUFFER_BIT);
    draw_below();
    ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
}

}  // namespace klens
