#include "engine/learn/families/nnunet/pipeline/Pipeline.h"

#include <algorithm>
#include <set>

#include "engine/core/Error.h"
#include "engine/core/geometry/Orientation.h"
#include "engine/core/json/Json.h"

namespace limn::learn::nnunet {

// NOLINTBEGIN: the library's own macro.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Normalisation, scheme, withinMask, mean, deviation, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Resampling, order, orderZ, separateZ)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Pipeline, storedAs, transposition, flat, channels, resamples, images,
                                                logits, overlap, reader, fileEnding, task, taskSpacingMm, pointRadius,
                                                decay, scribbleWidth, interactions)
// NOLINTEND

namespace {

constexpr std::string_view directions = "LPSRAI";  // The upright axes, and then their opposites.

void require(bool holds, const std::string& otherwise) {
    if (!holds) throw Error(otherwise);
}

void check(const Pipeline& pipeline, int channels) {
    std::set<std::size_t> axes;
    for (const char letter : pipeline.storedAs)
        if (const std::size_t found = directions.find(letter); found < directions.size()) axes.insert(found % 3);
    require(pipeline.storedAs.empty() || (pipeline.storedAs.size() == 3 && axes.size() == 3),
            "an orientation is one letter each of L or R, P or A, and S or I, as in RAS");
    require(std::ranges::is_permutation(pipeline.transposition, Triple{0, 1, 2}),
            "its transposition is no order of three axes");
    require(std::ssize(pipeline.channels) == channels, "it has not one normalisation for each channel");
    for (const Normalisation& channel : pipeline.channels)
        require(std::ranges::count(Normalisation::schemes, channel.scheme) > 0 && channel.low <= channel.high,
                "its normalisation " + channel.scheme + " is not supported");
    for (const int order : {pipeline.images.order, pipeline.images.orderZ})
        require(order == 0 || order == 1 || order == 3,
                "it resamples images by order " + std::to_string(order) + ", and Limn by 0, 1 or 3");
    for (const int order : {pipeline.logits.order, pipeline.logits.orderZ})
        require(order == 0 || order == 1,
                "it resamples logits by order " + std::to_string(order) + ", and Limn by 0 or 1");
    require(pipeline.overlap >= 0 && pipeline.overlap <= 0.9, "its windows overlap too much");
    require(pipeline.task.empty() || pipeline.taskSpacingMm >= 0.1, "its task has no spacing");
    require(pipeline.pointRadius >= 1 && pipeline.pointRadius <= 16, "its point_radius is not from 1 to 16");
    require(pipeline.decay > 0 && pipeline.decay <= 1, "its interaction_decay is not above 0 and at most 1");
    require(std::ranges::min(pipeline.scribbleWidth) >= 1 && std::ranges::max(pipeline.scribbleWidth) <= 16,
            "its scribbles are not from 1 to 16 voxels thick");
}

}  // namespace

Pipeline pipelineOf(const Plan& plan) try {
    auto pipeline = parseJson(plan.pipeline).get<Pipeline>();
    check(pipeline, plan.architecture.imageInputs);
    return pipeline;
} catch (const Json::exception&) {
    throw Error("its pipeline is damaged");
}

std::string textOf(const Pipeline& pipeline) {
    Json json;
    to_json(json, pipeline);
    return dumpJson(json);
}

Grid inNetworkOrder(const Grid& scan, const Pipeline& pipeline) {
    const Orientation orientation(scan);
    Grid turned{.size = scan.size, .spacingMm = scan.spacingMm, .direction = {}};
    for (int axis = 0; axis < 3; ++axis) {
        // Arrays list a file's axes backwards, and so does a Plan the network's.
        int inFile = 2 - pipeline.transposition[2 - axis];
        bool flipped = false;
        if (!pipeline.storedAs.empty()) {
            const auto direction = static_cast<int>(directions.find(pipeline.storedAs[inFile]));
            flipped = orientation.flipped(direction % 3) != (direction >= 3);
            inFile = orientation.fileAxis(direction % 3);
        }
        turned.direction[3 * axis + inFile] = flipped ? -1 : 1;
    }
    return turned;
}

}  // namespace limn::learn::nnunet
