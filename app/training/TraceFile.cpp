#include "app/training/TraceFile.h"

#include <cmath>
#include <format>

#include "engine/core/Error.h"
#include "engine/core/json/Json.h"

namespace limn::app {
namespace {

constexpr std::string_view ending = "\n]}\n";

long long microseconds(double seconds) { return std::llround(seconds * 1e6); }

}  // namespace

TraceFile::TraceFile(const std::filesystem::path& file, std::string device) : out_(file), device_(std::move(device)) {
    out_ << R"({"displayTimeUnit":"ms","traceEvents":[)" << '\n'
         << R"({"ph":"M","pid":1,"tid":1,"name":"process_name","args":{"name":"limn train"}})" << ending << std::flush;
    if (!out_) throw Error(file, "cannot be written. Check that its folder exists.");
}

bool TraceFile::add(const std::vector<learn::TraceSpan>& spans) {
    out_.seekp(-std::ssize(ending), std::ios::cur);
    for (const learn::TraceSpan& span : spans) {
        const auto write = [&](const char* phase, Json event) {
            event.update({{"ph", phase}, {"pid", 1}, {"tid", span.lane + 1}});
            out_ << ",\n" << dumpJson(event);
        };
        if (namedLanes_.insert(span.lane).second)
            write("M", {{"name", "thread_name"},
                        {"args", {{"name", span.lane == 0 ? device_ : std::format("loader {}", span.lane)}}}});
        // Both ends are rounded alike, since Perfetto drops spans that overlap.
        const long long start = microseconds(span.start), end = microseconds(span.start + span.seconds);
        write("X", {{"name", span.name},
                    {"cat", stageNames[static_cast<std::size_t>(span.stage)]},
                    {"ts", start},
                    {"dur", end - start}});
    }
    return static_cast<bool>(out_ << ending << std::flush);
}

}  // namespace limn::app
