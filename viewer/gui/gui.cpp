#include "gui/gui.hpp"

#include <GLFW/glfw3.h>

#include <utility>

#include "gui/imgui_compat.hpp"
#include "interop/gl.hpp"
#include "support/text.hpp"

namespace klens {

Gui::Gui(Window& window, float content_scale) : window_(window), content_scale_(content_scale) {
    ImGui::CreateContext();
    ImGuiIO& io = ImGui::GetIO();
    io.IniFilename = nullptr;
    io.ConfigInputTextCursorBlink = false;  // Blinking would need frames while nothing happens.
    fonts_ = apply_theme(content_scale / window.pixel_ratio(), window.pixel_ratio());
    ImGui_ImplGlfw_InitForOpenGL(window.handle(), false);
    ImGui_ImplOpenGL3_Init("#version 330 core");
}

Gui::~Gui() {
    ImGui_ImplOpenGL3_Shutdown();
    ImGui_ImplGlfw_Shutdown();
    ImGui::DestroyContext();
}

std::optional<KeyStroke> Gui::replay_events() {
    using enum InputEvent::Kind;
    GLFWwindow* handle = window_.handle();
    bool moved = false;
    for (; !window_.events.empty(); window_.events.pop_front()) {
        const InputEvent event = window_.events.front();
        if (event.kind == Motion) {
            mouse_ = {static_cast<float>(event.x), static_cast<float>(event.y)};
            moved = true;
        } else if (event.kind == Scroll) {
            ImGui_ImplGlfw_ScrollCallback(handle, event.x, event.y);
        } else if (event.kind == Character) {
            ImGui_ImplGlfw_CharCallback(handle, static_cast<unsigned>(event.code));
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
    ImGui_ImplGlfw_KeyCallback(handle, event.code, event.scancode, event.action, event.modifiers);
    // The character that a key types belongs to the same frame, or a key that opens a text box would type
    // into it.
    for (; !window_.events.empty() && window_.events.front().kind == Character; window_.events.pop_front()) {
        ImGui_ImplGlfw_CharCallback(handle, static_cast<unsigned>(window_.events.front().code));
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
    ImGui_ImplGlfw_NewFrame();
    imgui::set_mouse(mouse_, buttons_);
    ImGui::NewFrame();
    return key;
}

std::string Gui::end_frame() {
    const bool popup = ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopupId | ImGuiPopupFlags_AnyPopupLevel);
    const bool wanted = popup || ImGui::GetIO().WantTextInput;
    if (std::exchange(wants_keyboard_, wanted) != wanted) hold_input();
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
