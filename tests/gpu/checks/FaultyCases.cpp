#include "tests/gpu/checks/Trial.h"

namespace limn::learn {
namespace {

enum class Fault : std::uint8_t { EveryLaneAdds, ReadsNeighbour, SharesInLoop, RunsOver };

struct Faulty {
    float* values;
    Fault fault;

    [[nodiscard]] static int rows() { return 1; }
    template <class Lanes>
    void operator()(int /*row*/, Lanes lanes) const {
        constexpr int width = 20;
        if (fault == Fault::EveryLaneAdds) values[0] += 1;
        if (fault == Fault::RunsOver) values[lanes.first()] = 1;
        for (int x = lanes.first(); x < width; x += Lanes::count) {
            if (fault == Fault::ReadsNeighbour && x > 0) values[x] += values[x - 1];
            if (fault == Fault::SharesInLoop) values[x] = lanes.max(1);
        }
    }
};

}  // namespace

template <>
void launch(const Device& /*device*/, const Faulty& kernel) {
    kernel(0, OneLane{});
}

namespace {

KernelCase faulty(const char* name, Fault fault) {
    return {name, [fault](Trial& trial) { trial.run(Faulty{trial.blank(20), fault}); }};
}

}  // namespace

std::vector<KernelCase> faultyCases() {
    return {faulty("adds once for each lane", Fault::EveryLaneAdds),
            faulty("reads its neighbour's result", Fault::ReadsNeighbour),
            faulty("shares values within a loop", Fault::SharesInLoop), faulty("runs over its array", Fault::RunsOver)};
}

}  // namespace limn::learn
