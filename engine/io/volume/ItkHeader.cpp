#include "engine/io/volume/ItkHeader.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <mutex>

#include "engine/core/Error.h"
#include "engine/core/Text.h"
#include "engine/io/Itk.h"

namespace limn::io {
namespace {

namespace fs = std::filesystem;

// ITK's libraries keep their parser's state and their errors in globals.
std::mutex itkMutex;

void callItk(const fs::path& file, const ItkReader& reader, const std::function<void()>& call) {
    setUpItk();
    const std::scoped_lock lock(itkMutex);
    try {
        call();
    } catch (const itk::ExceptionObject& failure) {
        if (reader.failure != nullptr) throw Error(file, reader.failure);
        // The last line is the innermost cause, after the name of the function that found it.
        std::string cause = trimmed(failure.GetDescription());
        cause.erase(0, cause.rfind('\n') + 1);
        if (const auto colon = cause.find(": "); colon != std::string::npos) cause.erase(0, colon + 2);
        throw Error(file, "cannot be read: " + cause);
    } catch (const Error&) {
        throw;
    } catch (const std::bad_alloc&) {
        throw;
    } catch (const std::logic_error&) {
        throw Error(file, "is damaged: its header makes no sense.");
    } catch (...) {  // ITK lets HDF5's exceptions through, which are none of the standard's.
        throw Error(file, "is damaged: its data does not decode. Copy it again.");
    }
}

/// A reader closes its file when it goes, which is a call into its library like any other.
std::shared_ptr<itk::ImageIOBase> releasedUnderLock(const itk::ImageIOBase::Pointer& reader) {
    reader->Register();
    return {reader.GetPointer(), [](itk::ImageIOBase* last) {
                const std::scoped_lock lock(itkMutex);
                last->UnRegister();
            }};
}

PixelType pixelTypeOf(const itk::ImageIOBase& io, const fs::path& file) {
    using Itk = itk::IOComponentEnum;
    static const std::map<Itk, PixelType> types{
        {Itk::UCHAR, PixelType::UInt8},      {Itk::CHAR, PixelType::Int8},      {Itk::USHORT, PixelType::UInt16},
        {Itk::SHORT, PixelType::Int16},      {Itk::UINT, PixelType::UInt32},    {Itk::INT, PixelType::Int32},
        {Itk::ULONG, PixelType::UInt64},     {Itk::LONG, PixelType::Int64},     {Itk::FLOAT, PixelType::Float32},
        {Itk::ULONGLONG, PixelType::UInt64}, {Itk::LONGLONG, PixelType::Int64}, {Itk::DOUBLE, PixelType::Float64}};
    const auto found = types.find(io.GetComponentType());
    if (found == types.end()) throw Error(file, "has a pixel type that Limn does not read.");
    return found->second;
}

Grid gridOf(const itk::ImageIOBase& io) {
    Grid grid{.size = {1, 1, 1}};
    std::array<double, 3> origin{};
    const unsigned axes = std::min(io.GetNumberOfDimensions(), 3U);
    for (unsigned axis = 0; axis < axes; ++axis) {
        grid.size[axis] = static_cast<int>(std::min<std::uint64_t>(io.GetDimensions(axis), INT32_MAX));
        origin[axis] = io.GetOrigin(axis);
        std::vector<double> along = io.GetDirection(axis);
        along.resize(3);
        const double length = std::copysign(std::hypot(along[0], along[1], along[2]), io.GetSpacing(axis));
        grid.spacingMm[axis] = std::abs(io.GetSpacing(axis));
        for (unsigned row = 0; row < 3; ++row) grid.direction[row * 3 + axis] = along[row] / length + 0.0;
    }
    grid.origin = {origin[0], origin[1], origin[2]};
    return grid;
}

}  // namespace

StoredVolume readItkHeader(const fs::path& file, const ItkReader& reader) {
    std::shared_ptr<itk::ImageIOBase> io;
    callItk(file, reader, [&] {
        io = releasedUnderLock(reader.make());
        if (!reader.isRecognised && !io->CanReadFile(file.c_str()))
            throw Error(file, "is not a volume of the kind that its ending names.");
        io->SetFileName(file.string());
        io->ReadImageInformation();
    });

    StoredVolume volume{.file = file, .grid = gridOf(*io), .type = pixelTypeOf(*io, file), .dataFile = file};
    volume.components = io->GetNumberOfComponents();
    itk::ImageIORegion whole(io->GetNumberOfDimensions());
    for (unsigned axis = 0; axis < io->GetNumberOfDimensions(); ++axis) {
        whole.SetSize(axis, io->GetDimensions(axis));
        constexpr std::uint64_t farPastTheLimit = 1U << 30;
        if (axis >= 3)
            volume.frames =
                std::min(volume.frames * std::min(io->GetDimensions(axis), farPastTheLimit), farPastTheLimit);
    }
    io->SetIORegion(whole);
    volume.readAll = [io, file, reader](void* buffer) { callItk(file, reader, [&] { io->Read(buffer); }); };
    return volume;
}

void locateData(StoredVolume& volume, const fs::path& dataFile, std::int64_t offset) {
    volume.readAll = nullptr;
    volume.dataFile = dataFile;
    std::error_code missing;  // Reported when the header is checked.
    const std::uint64_t size = fs::file_size(dataFile, missing);
    volume.dataOffset = offset >= 0 ? offset : size - std::min(size, volume.byteCount());
}

}  // namespace limn::io
