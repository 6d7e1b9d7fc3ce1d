#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "engine/core/platform/Descriptor.h"
#include "engine/core/platform/ResourceClaim.h"

namespace limn {

/// LIMN_RUNTIME_DIR, or else /tmp/limn-UID, which a desktop, a remote login and a timed job all have in common.
[[nodiscard]] std::filesystem::path runtimeFolder();

/// Where a user's trainings find each other: a file for each. Its lock ends with the process, however that ends, and
/// its time falls behind while the process is suspended. If the folder cannot be used, each training finds itself
/// alone.
class ClaimRegistry {
public:
    static constexpr std::chrono::milliseconds longestSilence{1500};

    explicit ClaimRegistry(std::filesystem::path folder = runtimeFolder());
    ~ClaimRegistry();
    ClaimRegistry(const ClaimRegistry&) = delete;
    ClaimRegistry& operator=(const ClaimRegistry&) = delete;

    /// That of the claim posted here. Later registries get higher ones.
    [[nodiscard]] const std::string& id() const { return id_; }
    /// Replaces the one posted before.
    void post(const ResourceClaim& claim);
    [[nodiscard]] std::vector<ResourceClaim> others() const;
    /// For looking and posting in one step. Waits no more than a moment for another process that is doing so.
    void exclusively(const std::function<void()>& work) const;

private:
    void create();

    std::filesystem::path folder_;  ///< Empty if it cannot be used.
    std::string id_;
    Descriptor file_;
    std::jthread heartbeat_;
};

}  // namespace limn
