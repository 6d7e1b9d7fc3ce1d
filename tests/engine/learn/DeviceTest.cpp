#include <QTest>

#include "engine/learn/runtime/device/GpuFit.h"
#include "engine/learn/runtime/device/Memory.h"
#include "tests/Suite.h"

namespace limn::learn::device_test {

constexpr CudaFlavour cuda13{13020, "7.5 8.0 9.0 10.0 12.0+PTX"}, cuda12{12090, "5.0 6.0 7.0 8.0 9.0+PTX"};

class DeviceTest : public QObject {
    Q_OBJECT

private slots:
    void aCardWithoutKernelsIsToldWhatToUse_data() {
        QTest::addColumn<CudaFlavour>("flavour");
        QTest::addColumn<int>("driver");
        QTest::addColumn<int>("capability");
        QTest::addColumn<QString>("advice");
        QTest::newRow("its own code") << cuda13 << 13000 << 75 << "";
        QTest::newRow("code of an earlier minor version") << cuda13 << 13000 << 89 << "";
        QTest::newRow("likewise, on the oldest driver") << cuda12 << 12000 << 75 << "";
        QTest::newRow("code of a later minor version") << cuda13 << 13000 << 70 << "Use the cuda12 flavour";
        QTest::newRow("dropped by CUDA 13") << cuda13 << 13000 << 61 << "Use the cuda12 flavour";
        QTest::newRow("dropped by both") << cuda12 << 12000 << 37 << "the cpu flavour";
        QTest::newRow("translated") << cuda12 << 12090 << 120 << "";
        QTest::newRow("driver cannot translate") << cuda12 << 12080 << 120 << "Update the driver to one for CUDA 12.9";
        QTest::newRow("between code and PTX") << cuda13 << 13020 << 110 << "with 11.0 in TORCH_CUDA_ARCH_LIST";
        QTest::newRow("built for another card") << CudaFlavour{13020, "9.0"} << 13020 << 120 << "with 12.0 in";
        QTest::newRow("built for a name") << CudaFlavour{13020, "Ampere"} << 13020 << 86 << "";
    }
    void aCardWithoutKernelsIsToldWhatToUse() {
        QFETCH(CudaFlavour, flavour);
        QFETCH(int, driver);
        QFETCH(int, capability);
        QFETCH(QString, advice);
        const int major = capability / 10, minor = capability % 10;
        const QString said = QString::fromStdString(whyCardIsUnfit({"Card X", major, minor}, driver, flavour));
        QCOMPARE(said.startsWith(QString("Card X has compute capability %1.%2,").arg(major).arg(minor)),
                 !advice.isEmpty());
        QCOMPARE(said.isEmpty(), advice.isEmpty());
        QVERIFY2(said.contains(advice), qPrintable(said));
    }

    void anOldDriverIsToldWhatToUse() {
        QCOMPARE(whyDriverIsUnfit(13000, cuda13), "");
        QCOMPARE(whyDriverIsUnfit(13020, cuda12), "");
        QCOMPARE(
            whyDriverIsUnfit(12040, cuda13),
            "the NVIDIA driver is for CUDA 12.4, and this flavour of Limn needs CUDA 13. Update the driver, or use "
            "the cuda12 flavour");
        QVERIFY(whyDriverIsUnfit(11040, cuda12).ends_with("needs CUDA 12. Update the driver"));
    }

    void aFullGpuIsKnownByEachLibrarysWords() {
        for (const char* words :
             {"CUDA error: out of memory\nSearch for `cudaErrorMemoryAllocation'",
              "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
              "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED", "cuFFT error: CUFFT_ALLOC_FAILED"})
            QVERIFY2(!fitsInMemory([&] { throw std::runtime_error(words); }), words);

        for (const char* words : {"CUDA error: an illegal memory access was encountered",
                                  "FIND was unable to find an engine to execute this computation"})
            QVERIFY_THROWS_EXCEPTION(std::runtime_error,
                                     std::ignore = fitsInMemory([&] { throw std::runtime_error(words); }));
        const auto oddName = [] { throw limn::Error("ALLOC_FAILED.nii", "is cut short."); };
        QVERIFY_THROWS_EXCEPTION(limn::Error, std::ignore = fitsInMemory(oddName));
    }
};

}  // namespace limn::learn::device_test

LIMN_SUITE(limn::learn::device_test, DeviceTest)
#include "DeviceTest.moc"
