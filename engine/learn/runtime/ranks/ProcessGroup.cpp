#include "engine/learn/runtime/ranks/ProcessGroup.h"

#include <ATen/ops/zeros.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <torch/csrc/distributed/c10d/PrefixStore.hpp>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>
#include <torch/csrc/distributed/c10d/TCPStore.hpp>
#ifdef LIMN_CUDA
#include <c10/cuda/CUDAFunctions.h>

#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
#endif

#include "engine/core/Error.h"
#include "engine/core/platform/Addresses.h"
#include "engine/core/platform/Process.h"
#include "engine/learn/runtime/device/Fallback.h"
#include "engine/learn/runtime/device/Runtime.h"
#include "engine/learn/runtime/device/Torch.h"
#include "engine/learn/runtime/ranks/RankMonitor.h"

namespace limn::learn {
namespace {

using Store = c10::intrusive_ptr<c10d::Store>;
using Backend = c10::intrusive_ptr<c10d::Backend>;

// A rank may read its cases for hours, or be paused. It is the RankMonitor that finds a dead one.
constexpr std::chrono::hours endless(24 * 20);
constexpr std::chrono::minutes toJoin(10);

c10::intrusive_ptr<c10d::TCPStore> openStore(const Membership& membership, bool hosts) {
    c10d::TCPStoreOptions options;
    options.port = static_cast<std::uint16_t>(membership.port);
    options.isServer = hosts;
    options.waitWorkers = false;
    options.useLibUV = false;
    options.timeout = toJoin;
    if (hosts && membership.host == Membership{}.host) {
        options.masterListenFd = listenOnLoopback(membership.port);
        options.port = static_cast<std::uint16_t>(portOf(*options.masterListenFd));
    }
    try {
        return c10::make_intrusive<c10d::TCPStore>(membership.host, options);
    } catch (const std::exception& failure) {
        throw Error(std::format("Rank {} cannot meet the others at {}:{}. {}", membership.rank, membership.host,
                                options.port, firstLineOf(failure)));
    }
}

Store within(const std::string& name, const Membership& membership, const Store& store) {
    return c10::make_intrusive<c10d::PrefixStore>(std::format("limn/{}/{}", membership.attempt, name), store);
}

RankMonitor::Exchange linesIn(const Store& store, const Membership& membership) {
    std::vector<std::string> keys(membership.size);
    for (int rank = 0; rank < membership.size; ++rank) keys[rank] = std::to_string(rank);
    // Reading a key that is not there would wait for it.
    for (const std::string& key : keys) store->append(key, std::vector<std::uint8_t>());
    return [store, keys, rank = membership.rank](const std::string& own) {
        store->set(keys[rank], std::vector<std::uint8_t>(own.begin(), own.end()));
        std::vector<std::string> lines;
        for (const std::vector<std::uint8_t>& line : store->multiGet(keys))
            lines.emplace_back(line.begin(), line.end());
        return lines;
    };
}

Backend glooFor(const Membership& membership, const Store& store) {
    using Gloo = c10d::ProcessGroupGloo;
    const auto options = Gloo::Options::create(endless);
    const std::string address =
        membership.localSize == membership.size ? "127.0.0.1" : addressTowards(membership.host, membership.port);
    const std::string interfaces =
        membership.localSize == membership.size ? "" : environmentVariable("GLOO_SOCKET_IFNAME");
    if (!interfaces.empty())
        options->devices = {Gloo::createDeviceForInterface(interfaces.substr(0, interfaces.find(',')))};
    else
        options->devices = {address.empty() ? Gloo::createDefaultDevice() : Gloo::createDeviceForHostname(address)};
    return c10::make_intrusive<Gloo>(within("gloo", membership, store), membership.rank, membership.size, options);
}

#ifdef LIMN_CUDA
Backend ncclFor(const Membership& membership, const Store& store, const Device& device) {
    c10::cuda::set_device(torchDevice(device).index());
    const auto options = c10d::ProcessGroupNCCL::Options::create();
    options->timeout = toJoin;  // Ranks meet on the host before each step, so only a fault waits here for long.
    return c10::make_intrusive<c10d::ProcessGroupNCCL>(within("nccl", membership, store), membership.rank,
                                                       membership.size, options);
}
#endif

class TorchGroup final : public ProcessGroup {
public:
    TorchGroup(Membership membership, Device device, const GroupEvents& events)
        : membership_(std::move(membership)), device_(std::move(device)) {
        const bool hosts = leads() && !membership_.launcherHostsStore;
        store_ = openStore(membership_, hosts);
        membership_.port = store_->getPort();
        monitor_.emplace(membership_, linesIn(within("watch", membership_, openStore(membership_, false)), membership_),
                         events.lost);
        if (hosts && events.listening) events.listening(*this, membership_.port);
        guarded([&] { onDevices_ = onHosts_ = glooFor(membership_, store_); });

        const auto refuseMix = [&](bool isOdd, const char* what) {
            const std::vector<std::string> marks = gather(isOdd ? "odd" : "");
            if (const auto odd = std::ranges::find(marks, "odd");
                odd != marks.end() && std::ranges::count(marks, "") > 0)
                events.lost(std::format("Rank {} {}", odd - marks.begin(), what));
        };
        refuseMix(!device_.isCuda(), "has no GPU, and others do. Use as many ranks as there are GPUs.");
        // Its gradients would be some thousand times those that they are added to.
        refuseMix(needsLossScaling(device_), "computes in float16, and others do not. Use GPUs of one generation.");
#ifdef LIMN_CUDA
        if (!torchDevice(device_).is_cuda()) return;
        guarded([&] {
            onDevices_ = ncclFor(membership_, store_, device_);
            // NCCL takes its memory at its first call, which must come before the cases fill the GPU.
            std::vector first{at::zeros({1}, at::TensorOptions(torchDevice(device_)))};
            onDevices_->allreduce(first)->wait();
        });
#endif
    }

    [[nodiscard]] int rank() const override { return membership_.rank; }
    [[nodiscard]] int size() const override { return membership_.size; }

    void startSum(float* values, std::int64_t count) override {
        std::vector tensors{viewOf(device_, values, {count})};
        guarded([&] { running_.push_back(onDevices_->allreduce(tensors)); });
    }

    void finishSums() override {
        for (const auto& work : std::exchange(running_, {})) guarded([&] { work->wait(); });
    }

    void spread(float* values, std::int64_t count) override {
        std::vector tensors{viewOf(device_, values, {count})};
        guarded([&] { onDevices_->broadcast(tensors)->wait(); });
    }

    [[nodiscard]] std::vector<double> sum(std::vector<double> values) override {
        sumOnHosts(viewOf({}, values.data(), {std::ssize(values)}, at::kDouble));
        return values;
    }

    // Each rank writes its own stretch of zeros, and the sum is then all of them.
    [[nodiscard]] std::vector<std::string> gather(const std::string& own) override {
        std::vector<double> lengths(size());
        lengths[rank()] = static_cast<double>(own.size());
        std::vector<std::size_t> starts{0};
        for (const double length : sum(lengths)) starts.push_back(starts.back() + static_cast<std::size_t>(length));
        std::string all(starts.back() + 1, '\0');
        all.replace(starts[rank()], own.size(), own);
        sumOnHosts(viewOf({}, all.data(), {std::ssize(all)}, at::kByte));
        std::vector<std::string> each(size());
        for (int other = 0; other < size(); ++other)
            each[other] = all.substr(starts[other], starts[other + 1] - starts[other]);
        return each;
    }

    void abandon(const std::string& cause) override { monitor_->abandon(cause); }
    void noteEnd(int other, const std::string& how) override { monitor_->noteEnd(other, how); }

    // Nobody passes the second meeting until everybody has stopped checking.
    void leave() override {
        std::ignore = sum({0});
        monitor_->stopChecking();
        std::ignore = sum({0});
        monitor_->leaveStore();
        if (onDevices_ != onHosts_) onDevices_->shutdown();
    }

private:
    void sumOnHosts(const at::Tensor& values) {
        std::vector tensors{values};
        guarded([&] { onHosts_->allreduce(tensors)->wait(); });
    }

    template <class Call>
    void guarded(const Call& call) {
        try {
            call();
        } catch (const std::exception& failure) {
            monitor_->suspect(firstLineOf(failure));
            throw;
        }
    }

    Membership membership_;
    Device device_;
    c10::intrusive_ptr<c10d::TCPStore> store_;
    Backend onHosts_, onDevices_;
    std::vector<c10::intrusive_ptr<c10d::Work>> running_;
    std::optional<RankMonitor> monitor_;
};

}  // namespace

std::shared_ptr<ProcessGroup> joinRanks(const Membership& membership, const Device& device, const GroupEvents& events) {
    return membership.size == 1 ? std::make_shared<ProcessGroup>() : joinProcessGroup(membership, device, events);
}

std::shared_ptr<ProcessGroup> joinProcessGroup(const Membership& membership, const Device& device,
                                               const GroupEvents& events) {
    // Before the group has threads that read the environment. Without the sign, NCCL would take the name as a prefix.
    if (device.isCuda() && membership.localSize == membership.size) setenv("NCCL_SOCKET_IFNAME", "=lo", 1);
    return std::make_shared<TorchGroup>(membership, device, events);
}

}  // namespace limn::learn
