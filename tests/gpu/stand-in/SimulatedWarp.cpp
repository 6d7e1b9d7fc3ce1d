#include "tests/gpu/stand-in/SimulatedWarp.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "engine/core/Error.h"

namespace limn::learn {
namespace {

constexpr int lanes = SimulatedLanes::count;
using Values = std::array<float, lanes>;

struct Fibre {
    ucontext_t context{};
    std::vector<char> stack = std::vector<char>(std::size_t{256} << 10);
};

struct RunningWarp {
    ucontext_t scheduler{};
    std::array<Fibre, lanes> fibres;
    std::function<void(SimulatedLanes)> work;
    int current = 0, waiting = 0;
    Values offered{}, shared{};
};

RunningWarp& warp() {
    static RunningWarp only;
    return only;
}

const Values& exchange(int lane, float value) {
    warp().offered[lane] = value;
    ++warp().waiting;
    swapcontext(&warp().fibres[lane].context, &warp().scheduler);
    return warp().shared;
}

void startFibre(Fibre& fibre) {
    getcontext(&fibre.context);
    fibre.context.uc_stack = {.ss_sp = fibre.stack.data(), .ss_flags = 0, .ss_size = fibre.stack.size()};
    fibre.context.uc_link = &warp().scheduler;
    makecontext(&fibre.context, [] { warp().work({warp().current}); }, 0);
}

void runLane(int lane) {
    warp().current = lane;
    swapcontext(&warp().scheduler, &warp().fibres[lane].context);
}

}  // namespace

float SimulatedLanes::sum(float value) const {
    const Values& values = exchange(lane, value);
    return std::reduce(values.begin(), values.end());
}

float SimulatedLanes::max(float value) const { return std::ranges::max(exchange(lane, value)); }

void runOnSimulatedWarps(int rows, bool backwards, const std::function<void(int, SimulatedLanes)>& kernel) {
    for (int row = 0; row < rows; ++row) {
        warp().work = [&](SimulatedLanes lane) { kernel(backwards ? rows - 1 - row : row, lane); };
        for (Fibre& fibre : warp().fibres) startFibre(fibre);
        do {
            warp().waiting = 0;
            for (int lane = 0; lane < lanes; ++lane) runLane(backwards ? lanes - 1 - lane : lane);
            warp().shared = warp().offered;
        } while (warp().waiting == lanes);
        if (warp().waiting > 0) throw Error("some lanes ended while others waited for them");
    }
}

}  // namespace limn::learn
