#include "engine/core/output/OutputGate.h"

#include <format>
#include <utility>

#include "engine/core/Error.h"
#include "engine/core/output/OutputPaths.h"
#include "engine/core/output/OutputRecord.h"
#include "engine/core/platform/AtomicFile.h"

namespace limn {
namespace {

namespace fs = std::filesystem;

constexpr const char* passesForTruth = "would count as a person's labels in that folder, and be trained on.";

bool isModel(OutputKind kind) { return kind == OutputKind::Model || kind == OutputKind::ResumedModel; }

fs::path checkpointOf(const fs::path& model) { return model.string() + ".checkpoint"; }

/// An empty file, such as mktemp leaves, has nothing to lose.
bool hasContent(const fs::path& file) {
    std::error_code missing;
    return fs::file_size(file, missing) > 0 && !missing;
}

void copyWhole(const fs::path& from, const fs::path& to) {
    writeAtomically(to, [&](const fs::path& temporary) { fs::copy_file(from, temporary); });
}

/// The shell has chosen where these lead.
bool isOpenStream(const fs::path& file) {
    return file == "/dev/stdout" || file == "/dev/stderr" || file.parent_path() == "/dev/fd";
}

/// A link in the last place is replaced, and not followed, so this is where the new file will lie.
fs::path placeOf(const fs::path& file) { return realPath(fs::absolute(file).parent_path()) / file.filename(); }

void requireRightType(const fs::path& file, const fs::path& real, OutputKind kind) {
    std::error_code missing;
    const fs::file_status status = fs::status(real, missing);
    if (kind == OutputKind::Folder) {
        if (fs::exists(status) && !(fs::is_directory(status) && fs::is_empty(real, missing)))
            throw Error(file, "exists and is no empty folder. Name a new one.");
    } else if (fs::is_directory(status) || !file.has_filename()) {
        throw Error(file, "is a folder. Name a file instead.");
    } else if ((fs::is_other(status) || isOpenStream(file)) && kind != OutputKind::Log) {
        throw Error(file, "is not an ordinary file. Name a file instead.");
    }
}

}  // namespace

Output::Output(fs::path file, fs::path source, OutputKind kind, std::string command, Replace replace)
    : file_(std::move(file)),
      source_(std::move(source)),
      kind_(kind),
      command_(std::move(command)),
      replace_(replace) {}

bool Output::check() const {
    if (kind_ == OutputKind::Log && isOpenStream(file_)) return false;
    const fs::path real = realPath(file_), place = placeOf(file_), data = detachedDataOf(place);
    requireRightType(file_, real, kind_);
    if (isInStudyStore(real) || isInStudyStore(place))
        throw Error(file_, "lies in a study's store, which only the study writes to. Name another place.");

    const bool occupied = hasContent(real), holdsEarlierModel = isModel(kind_) && occupied && holdsModel(real);
    const Origin origin = occupied ? originOf(real, command_, source_) : Origin::Unknown;
    const bool isOwn = written_ ? origin != Origin::Unknown : origin == Origin::SameSource;
    const bool keeps = kind_ == OutputKind::Model && !written_ ? holdsEarlierModel || hasContent(checkpointOf(place))
                                                               : holdsEarlierModel && !isOwn;
    if (replace_ == Replace::Anything) return keeps;

    if (kind_ == OutputKind::Prediction && (isInTruthFolder(place) || isInTruthFolder(fs::absolute(file_))))
        throw Overridable(file_, passesForTruth);
    if (const fs::path other = isInTruthFolder(place) && !occupied ? namesakeOf(place) : ""; !other.empty())
        throw Overridable(file_, std::format("would take the place of the labels in {}.", other.filename().string()));
    if (origin == Origin::Unknown && hasContent(data))
        throw Overridable(file_, std::format("would overwrite the voxels in {}.", data.filename().string()));
    if (const fs::path checkpoint = checkpointOf(place);
        isModel(kind_) && hasContent(checkpoint) && !holdsModel(checkpoint))
        throw Overridable(checkpoint, "would be overwritten, and is no checkpoint.");
    if (!occupied || holdsEarlierModel) return keeps;
    // Nothing but another training could make it again.
    if (kind_ == OutputKind::Log && holdsTrainingLog(real)) return true;

    if (replace_ == Replace::Nothing && origin == Origin::SameSource)
        throw Overridable(file_, "holds what you wrote there before, which would be overwritten.");
    if (origin == Origin::SameSource) return false;
    // A script that reuses one name must not be left to read the last image's labels as this one's.
    if (origin == Origin::OtherSource && kind_ == OutputKind::Annotation && replace_ == Replace::OwnOutput &&
        data.empty())
        return true;
    const std::string content =
        origin == Origin::OtherSource ? "what Limn made of another input" : describeContent(real);
    throw Overridable(file_, std::format("holds {}, which would be overwritten.", content));
}

void Output::keepEarlier() {
    const std::string name = file_.filename();
    const std::size_t ending =
        std::min(kind_ == OutputKind::Annotation ? name.find('.', 1) : name.rfind('.'), name.size());
    fs::path kept;
    for (int number = 1; kept.empty() || fs::exists(fs::symlink_status(kept)) || fs::exists(checkpointOf(kept));
         ++number)
        kept =
            file_.parent_path() / std::format("{}.earlier-{}{}", name.substr(0, ending), number, name.substr(ending));
    // A copy, so that the name is never without a whole file.
    if (hasContent(file_)) {
        copyWhole(file_, kept);
        notice_ = std::format("The earlier {} is kept as {}.", name, kept.string());
    }
    if (!hasContent(checkpointOf(file_))) return;
    if (kind_ == OutputKind::Model) fs::rename(checkpointOf(file_), checkpointOf(kept));
    if (kind_ == OutputKind::ResumedModel) copyWhole(checkpointOf(file_), checkpointOf(kept));
}

void Output::write(const std::function<void()>& write) {
    notice_.clear();
    try {
        if (check()) keepEarlier();
    } catch (const fs::filesystem_error& failure) {
        throw Error(file_, "cannot be written: " + failure.code().message() + ".");
    }
    write();
    written_ = true;
    if (kind_ != OutputKind::Log && kind_ != OutputKind::Folder) recordOutput(realPath(file_), command_, source_);
}

OutputGate::OutputGate(std::string command, Replace replace, const std::vector<fs::path>& inputs)
    : command_(std::move(command)), replace_(replace) {
    for (const fs::path& input : inputs) inputs_.insert(realPath(input));
}

Output OutputGate::admit(const fs::path& file, const fs::path& source, OutputKind kind) {
    if (file.empty()) throw Error("The name of the file to write is empty.");
    Output output(file, realPath(source), kind, command_, replace_);
    const fs::path real = realPath(file);
    if (replace_ != Replace::Anything && hasContent(real) && (real == output.source_ || inputs_.contains(real)))
        throw Overridable(file, "is this command's own input, which would be overwritten.");
    std::ignore = output.check();
    // Such a folder may as well be meant for predictions, so what it holds decides. Each is looked at once.
    if (const fs::path folder = placeOf(file).parent_path();
        kind == OutputKind::Prediction && replace_ != Replace::Anything && admitted_.insert(folder).second)
        for (const fs::path& label : labelsOfDatasetIn(folder))
            if (originOf(realPath(label), command_, {}) == Origin::Unknown) throw Overridable(file, passesForTruth);

    std::error_code missing;
    if (fs::is_other(real, missing) || isOpenStream(file)) return output;
    for (const fs::path& part : {real, detachedDataOf(real), isModel(kind) ? checkpointOf(real) : ""})
        if (!part.empty() && !admitted_.insert(part).second)
            throw Error(part, "would be written twice by this command. Give each output a name of its own.");
    return output;
}

}  // namespace limn
