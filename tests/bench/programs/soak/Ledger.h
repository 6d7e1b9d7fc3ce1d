#pragma once

#include <filesystem>
#include <format>
#include <fstream>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ui/state/Session.h"

namespace limn::ui {

/// Remembers what the window showed of each case, and notes whatever later differs from what it should be.
class Ledger {
public:
    using Mask = std::vector<std::uint16_t>;  ///< In each voxel, the bit of each label's value.

    [[nodiscard]] static std::size_t differences(const Mask& a, const Mask& b) {
        if (a.size() != b.size()) return std::max(a.size(), b.size());
        std::size_t count = 0;
        for (std::size_t index = 0; index < a.size(); ++index) count += a[index] != b[index] ? 1 : 0;
        return count;
    }

    /// The masks go to files, so that this program's memory does not grow with the cases that it has seen.
    explicit Ledger(std::filesystem::path folder) : folder_(std::move(folder)) {}

    void follow(Session& session) {
        session.caseOpened.connect([this, &session] {
            leave();
            caseId_ = session.caseId();
            shown_ = session.shown();
            if (std::filesystem::exists(fileOf("draft"))) expect("a case comes back as it was left", read("draft"));
        });
        session.progressed.connect([this, &session] {
            if (!session.changingCase()) keepSubmitted();  // There was no next case.
        });
    }

    [[nodiscard]] Mask mask() const {
        const LayeredMask& layers = shown_->layers();
        Mask bits(layers.grid().voxelCount());
        std::ranges::transform(layers.shared().voxels, bits.begin(),
                               [](LabelValue label) { return (1U << label) & ~1U; });
        for (const auto& [label, spans] : layers.overlapping())
            for (const Span span : spans)
                for (int along = 0; along < span.length(); ++along)
                    bits[layers.grid().offsetOf(span.first(layers.grid())) + along] |= 1U << label;
        return bits;
    }

    /// The window has sent a submit. It counts for the mask that the edits before it will have made.
    void noteSubmit() { submitting_ = true; }
    void leave() {
        keepSubmitted();
        if (shown_) write("draft");
    }

    void expect(const std::string& rule, const Mask& wanted) { check(rule, differences(wanted, mask())); }
    void check(const std::string& rule, std::size_t wrongVoxels) {
        ++checks[rule];
        if (wrongVoxels > 0)
            faults.push_back(
                std::format("In {}, case {}: {} voxels break the rule that {}.", step, caseId_, wrongVoxels, rule));
    }

    std::string step;
    std::map<std::string, int> checks;
    std::vector<std::string> faults;

private:
    void keepSubmitted() {
        if (std::exchange(submitting_, false)) write("submitted");
    }

    [[nodiscard]] std::filesystem::path fileOf(const char* kind) const { return folder_ / (caseId_ + '.' + kind); }
    void write(const char* kind) const {
        const Mask shown = mask();
        std::ofstream(fileOf(kind), std::ios::binary)
            .write(reinterpret_cast<const char*>(shown.data()),
                   std::ssize(shown) * std::streamsize{sizeof(LabelValue)});
    }
    [[nodiscard]] Mask read(const char* kind) const {
        Mask kept(std::filesystem::file_size(fileOf(kind)) / sizeof(LabelValue));
        std::ifstream(fileOf(kind), std::ios::binary)
            .read(reinterpret_cast<char*>(kept.data()), std::ssize(kept) * std::streamsize{sizeof(LabelValue)});
        return kept;
    }

    std::filesystem::path folder_;
    std::string caseId_;
    std::shared_ptr<const render::ShownCase> shown_;
    bool submitting_ = false;
};

}  // namespace limn::ui
