#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "engine/core/Error.h"
#include "engine/core/engine/Services.h"
#include "engine/core/messages/Events.h"
#include "engine/core/segmenter/Models.h"
#include "engine/core/study/Study.h"

namespace limn {

struct NothingOpen : Error {
    NothingOpen() : Error("Nothing is open. Open an image or a study first.") {}
};

/// With "label N" for each of the mask's values that has no name. Those with layers of their own overlap.
[[nodiscard]] LabelScheme withValuesOf(const LabelScheme& scheme, const LayeredMask& mask);

/// The label scheme of the open study or lone volume, and the rule for which labels may be overwritten.
class LabelEditor {
public:
    /// `redefined` is called when names or values have changed, and not only colours or locks.
    LabelEditor(const Services& services, Models& models, Publish publish, std::function<void()> redefined);

    /// Starts on the labels of a study, which has them stored, or of a lone volume. `source` is its folder or file.
    void open(std::shared_ptr<Study> study, std::filesystem::path source, LabelScheme scheme);

    [[nodiscard]] const LabelScheme& scheme() const { return scheme_; }
    [[nodiscard]] const OverwriteRule& rule() const { return rule_; }
    /// Throws Error if there is no such label.
    [[nodiscard]] LabelValue valueOf(const std::string& label) const;

    /// Stores the scheme, and publishes it.
    void set(LabelScheme scheme);
    void remove(LabelValue value);
    /// Names those of a mask's values that have no label, as when an undo brings back one that was removed.
    void nameValuesOf(const LayeredMask& mask);

    /// The scheme with one more label, under a value that none has ever had. Nothing is stored.
    [[nodiscard]] LabelScheme withAdded(LabelScheme scheme, const Label& label) const;

    void handle(const AddLabel& command);
    void handle(const ApplyTemplate& command);
    void handle(const DescribeLabel& command);
    void handle(const RenameLabel& command);
    void handle(const RecolourLabel& command);
    void handle(const ImportLabels& command);
    void handle(const ExportLabels& command);
    void handle(const SetLock& command);
    void handle(const SetOverwrite& command);

private:
    void requireOpen() const;
    void edit(const std::string& label, const std::function<void(Label&)>& change);

    const Services& services_;
    Models& models_;
    Publish publish_;
    std::function<void()> redefined_;

    std::shared_ptr<Study> study_;
    std::filesystem::path source_;
    LabelScheme scheme_;
    LabelValue highestRemoved_ = 0;  ///< A study remembers it too, but a lone volume does not.
    OverwriteRule rule_;
};

}  // namespace limn
