#include <dlfcn.h>

#include <filesystem>

#include "base/errors.hpp"
#include "cli/where.hpp"

namespace bytelane::cli {

// It lies beside the program in the build folder, and under lib once installed.
int run_where_plugin(const Arguments& arguments, const Environment& environment) {
  const std::string name = "libbytelane_where.so";
  std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  if (!exists(folder / name)) folder = (folder / BYTELANE_PLUGINS_FROM_PROGRAM).lexically_normal();
  void* plugin = dlopen((folder / name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* entry = plugin == nullptr ? nullptr : dlsym(plugin, "bytelane_where");
  if (entry == nullptr) {
    throw unavailable({fmt::format("where's plug-in cannot be loaded: {}", dlerror()),
                       "install the .deb, or use cmake --install; 'where' needs its plug-in as "
                       "well as the program"});
  }
  return reinterpret_cast<WhereEntry*>(entry)(arguments, environment, folder);
}

}  // namespace bytelane::cli
