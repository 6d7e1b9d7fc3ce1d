#include <future>
#include <latch>

#include "engine/io/registration/MutualInformation.h"
#include "engine/io/registration/Pyramid.h"
#include "engine/io/registration/Staple.h"
#include "engine/io/volume/VolumeFiles.h"
#include "tests/Suite.h"
#include "tests/engine/io/Scratch.h"

// A suite of one test, since only a process's first use of ITK can race to make its globals.
namespace limn::io::itk_test {

using namespace limn::test;

class ItkTest : public QObject {
    Q_OBJECT

private slots:
    void everyJobMayBeTheFirstAndAllAtOnce() {
        const Scratch folder;
        writeText(folder / "a.nrrd", "NRRD0004\ntype: uchar\ndimension: 3\nsizes: 2 1 1\nencoding: raw\n\nab");
        writeText(folder / "a.mha", "NDims = 3\nDimSize = 2 1 1\nElementType = MET_UCHAR\nElementDataFile = LOCAL\nab");
        const Image image = registration::equalised(someImage());
        const Spans line{{0, 0, 5}}, shorter{{0, 1, 5}};
        const DisplacementField still{image.grid, std::vector<float>(3 * image.grid.voxelCount())};

        const std::vector<std::function<bool()>> jobs{
            [&] { return readGeometry(folder / "a.nrrd").grid.voxelCount() == 2; },
            [&] { return readGeometry(folder / "a.mha").grid.voxelCount() == 2; },
            [&] { return staple({line, line, shorter}, image.grid) == line; },
            [&] { return registration::SampledInformation(image, image, {200, 8}).at({}, true).information > 0; },
            [&] {
                return registration::DenseInformation(image, image, 8).slopeAt({}, still).size() == still.mm.size();
            }};

        std::latch ready(2 * std::ssize(jobs));
        std::vector<std::future<bool>> answers(2 * jobs.size());
        for (std::size_t n = 0; n < answers.size(); ++n)
            answers[n] = std::async(std::launch::async, [&, n] {
                ready.arrive_and_wait();
                return jobs[n / 2]();
            });
        for (std::future<bool>& answer : answers) QVERIFY(answer.get());
    }
};

}  // namespace limn::io::itk_test

LIMN_SUITE(limn::io::itk_test, ItkTest)
#include "ItkTest.moc"
