"""The desktop window. `shell`, `viewport`, `orbit`, `widgets` and each panel stand alone, for any window to use."""

import imgui_bundle  # noqa: F401  # before glfw, which it points at the library that Dear ImGui's back end uses
