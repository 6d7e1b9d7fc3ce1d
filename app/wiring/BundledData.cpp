#include "app/wiring/BundledData.h"

#include <cstdlib>
#include <string>

#include "engine/core/platform/Process.h"

namespace limn::app {

void useBundledData() {
    const std::filesystem::path bundled = executablePath().parent_path().parent_path() / "share/limn/bundled";
    if (std::error_code unreadable; !is_directory(bundled, unreadable)) return;
    const std::string folder = bundled.string();
    const auto set = [](const char* name, const std::string& value) { setenv(name, value.c_str(), 0); };
    set("DCMDICTPATH", folder + "/dcmtk/dicom.dic");
    set("DCMICONVPATH", folder + "/dcmtk");
    set("FONTCONFIG_FILE", folder + "/fonts.conf");
    set("FONTCONFIG_PATH", folder);  // For the rules that it includes.
    set("XKB_CONFIG_ROOT", folder + "/xkb");
    set("XLOCALEDIR", folder + "/locale");
}

}  // namespace limn::app
