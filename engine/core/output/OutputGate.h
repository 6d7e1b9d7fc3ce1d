#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/core/output/Replace.h"

// Every path that a user names for writing goes through here, before any work is done.
namespace limn {

enum class OutputKind : std::uint8_t {
    File,
    /// Made by hand. What the same command wrote there for another image is kept beside it.
    Annotation,
    /// Stays out of the folders whose files count as a person's labels.
    Prediction,
    /// An earlier model is kept beside it, with its checkpoint.
    Model,
    /// Carries on from its checkpoint, so only a model that this command did not make of this dataset is kept.
    ResumedModel,
    /// A training's log or trace. It is written in place, and may be a pipe or a device.
    Log,
    /// A new or empty one.
    Folder,
};

/// A path that the gate has admitted.
class Output {
public:
    [[nodiscard]] const std::filesystem::path& file() const { return file_; }

    /// Looks at the path once more, calls `write` to replace the file atomically, and notes it as this command's own.
    /// It may be called again, as at each epoch. A Folder needs no call.
    void write(const std::function<void()>& write);
    /// Until then, a file at the path is an earlier run's.
    [[nodiscard]] bool written() const { return written_; }
    /// A sentence that says where `write` has kept the earlier file. Empty if it kept none.
    [[nodiscard]] const std::string& notice() const { return notice_; }

private:
    friend class OutputGate;
    Output(std::filesystem::path file, std::filesystem::path source, OutputKind kind, std::string command,
           Replace replace);

    /// Throws if the path may not be written. Returns whether the file that is there must be kept.
    [[nodiscard]] bool check() const;
    void keepEarlier();

    std::filesystem::path file_, source_;
    OutputKind kind_;
    std::string command_;
    Replace replace_;
    bool written_ = false;
    std::string notice_;
};

/// One for each run of a command.
class OutputGate {
public:
    /// `command` is its name, and any option that picks another part of the source: "convert --series 2".
    /// `inputs` are the files that it reads besides each output's source. Empty paths are passed over.
    OutputGate(std::string command, Replace replace, const std::vector<std::filesystem::path>& inputs = {});

    /// `source` is the image, dataset or model that the file is made of. Writes nothing.
    /// Throws Overridable where Replace::Anything would be admitted, and otherwise Error.
    Output admit(const std::filesystem::path& file, const std::filesystem::path& source,
                 OutputKind kind = OutputKind::File);

private:
    std::string command_;
    Replace replace_;
    std::set<std::filesystem::path> inputs_, admitted_;
};

}  // namespace limn
