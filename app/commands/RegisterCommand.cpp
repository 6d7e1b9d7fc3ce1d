#include <format>
#include <iostream>
#include <map>
#include <memory>

#include "app/cli/ForceOption.h"
#include "app/cli/ProgressBar.h"
#include "app/commands/Commands.h"
#include "engine/core/output/OutputGate.h"
#include "engine/core/registration/RegistrationJson.h"
#include "engine/core/registration/Warp.h"
#include "engine/io/dicom/SpatialRegistration.h"
#include "engine/io/file/Failures.h"
#include "engine/io/file/JsonFile.h"
#include "engine/io/image/ImageFiles.h"
#include "engine/io/registration/Register.h"
#include "engine/io/segmentation/SegmentationFiles.h"
#include "engine/io/volume/VolumeFiles.h"

namespace limn::app {
namespace {

namespace fs = std::filesystem;

const std::map<std::string, RegistrationKind> registrationKinds{{"rigid", RegistrationKind::Rigid},
                                                                {"affine", RegistrationKind::Affine},
                                                                {"deformable", RegistrationKind::Deformable}};

struct RegisterArguments {
    fs::path fixed, moving, out, from, carry;
    std::string kind;
    bool json = false, force = false;
};

void printNotes(const fs::path& file, const std::vector<std::string>& notes) {
    for (const std::string& note : notes) std::cerr << "warning: " << file.string() << ": " << note << '\n';
}

Registration readRegistration(const fs::path& file, const io::ImageAndPath& fixed, const io::ImageAndPath& moving) {
    if (io::dicomKindOf(file) != io::DicomKind::None) return io::SpatialRegistration(file).between(fixed, moving);
    const Json json = io::readJsonFile(file);
    return io::namingFile(file, [&] { return registrationFrom(json); });
}

Registration findRegistration(const RegisterArguments& options, const Image& fixed, const Image& moving) {
    Registration start;
    if (!options.from.empty()) {
        start = readRegistration(options.from, {fixed, options.fixed}, {moving, options.moving});
        if (options.kind.empty()) return start;
    }
    ProgressBar bar("Registering");
    return io::registerImages(fixed, moving, registrationKinds.at(options.kind.empty() ? "rigid" : options.kind), start,
                              [&](double share) { bar.update(share); });
}

Segmentation carriedOnto(const Grid& onto, Segmentation segmentation, const Registration& registration) {
    for (Segment& segment : segmentation.segments) {
        if (segment.voxels.empty()) continue;
        segment.voxels = carried(segment.voxels, segmentation.grid, onto, registration);
        if (segment.voxels.empty())
            segmentation.notes.push_back(
                std::format("{} lies outside the fixed scan.",
                            segment.name.empty() ? std::to_string(segment.value) : segment.name));
    }
    segmentation.grid = onto;
    return segmentation;
}

void printRegistration(const Registration& registration, const Grid& fixed) {
    const Affine& affine = registration.affine;
    std::cout << "From the fixed scan to the moving one, in LPS millimetres:\n";
    for (std::size_t n = 0; n < affine.rows.size(); ++n)
        std::cout << std::format("{:12.5f}{}", affine.rows[n], n % 4 == 3 ? "\n" : "");
    const Affine::Vector from = centreOf(fixed), to = affine(from);
    std::cout << std::format("It shifts the centre by {:.1f} mm, and turns by {:.1f} degrees.\n",
                             std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]), affine.degrees());
    if (registration.field)
        std::cout << std::format("A deformation adds up to {:.1f} mm. Its least Jacobian is {:.2f}.\n",
                                 registration.field->longestMm(), registration.leastJacobian());
}

int runRegister(const RegisterArguments& options) {
    const bool carries = !options.carry.empty();
    for (const fs::path& input : {options.fixed, options.moving, options.from, options.carry})
        if (!input.empty() && !fs::exists(input)) throw Error(input, "does not exist.");
    if (carries)
        io::requireSegmentationEnding(options.out);
    else if (!io::isWritableVolume(options.out))
        throw Error(options.out,
                    std::format("has no ending that Limn writes an image in. Use {}.", io::writtenEndings()));
    // What was made for one fixed scan must not pass as an earlier output for another.
    OutputGate gate("register " + fs::weakly_canonical(options.fixed).string(), replacing(options.force),
                    {options.fixed, options.moving, options.from});
    Output output = gate.admit(options.out, carries ? options.carry : options.moving,
                               carries ? OutputKind::Prediction : OutputKind::File);

    const Image fixed = io::readImage(options.fixed), moving = io::readImage(options.moving);
    printNotes(options.fixed, fixed.warnings);
    printNotes(options.moving, moving.warnings);
    Segmentation outlines;
    if (carries) outlines = io::readSegmentation(options.carry, &moving, {.imageFile = options.moving});

    const Registration registration = findRegistration(options, fixed, moving);
    if (carries) {
        outlines = carriedOnto(fixed.grid, std::move(outlines), registration);
        output.write([&] {
            printNotes(options.carry,
                       io::writeSegmentation(options.out, outlines, fixed, {.imageFile = options.fixed}).notes);
        });
    } else {
        const Image image = io::namingFile(options.moving, [&] { return resampled(moving, fixed.grid, registration); });
        output.write([&] { io::writeImage(options.out, image); });
    }
    if (options.json)
        std::cout << dumpJson(toJson(registration)) << '\n';
    else
        printRegistration(registration, fixed.grid);
    return 0;
}

}  // namespace

CommandSpec registerCommand() {
    const auto options = std::make_shared<RegisterArguments>();
    return {
        .name = "register",
        .summary = "Align one scan with another, and bring it or its outlines onto that one's grid",
        .example = "limn register ct.nii.gz mr.nii.gz --out mr-on-ct.nii.gz",
        .options = {{.name = "FIXED", .target = &options->fixed, .help = "The scan that stays", .required = true},
                    {.name = "MOVING", .target = &options->moving, .help = "The scan that is moved", .required = true},
                    {.name = "--out",
                     .target = &options->out,
                     .help = "The moving scan on the fixed one's grid, or with --carry its segmentation",
                     .valueName = "FILE",
                     .required = true},
                    {.name = "--kind",
                     .target = &options->kind,
                     .help = "How the scan may be moved. By default, rigidly",
                     .valueName = "KIND",
                     .choices = {"rigid", "affine", "deformable"}},
                    {"--from", &options->from,
                     "A DICOM registration, or what --json printed. It is used as it is, or with --kind as the start",
                     "FILE"},
                    {"--carry", &options->carry, "A segmentation of the moving scan, to write in its place", "FILE"},
                    {"--json", &options->json, "Print the transform as JSON"},
                    forceOption(options->force)},
        .run = [options] { return runRegister(*options); }};
}

}  // namespace limn::app
