#pragma once

#include <itkImageIOBase.h>

#include <cstdint>
#include <filesystem>
#include <functional>

#include "engine/io/volume/StoredVolume.h"

namespace limn::io {

struct ItkReader {
    std::function<itk::ImageIOBase::Pointer()> make;  ///< Such as itk::NrrdImageIO::New.
    bool isRecognised = false;                        ///< Whether the caller knows that the file is of this format.
    const char* failure = nullptr;                    ///< What to say in place of ITK's words, where those mislead.
};

/// The geometry and pixel type as ITK reads them, with `readAll` set to ITK's own reader.
[[nodiscard]] StoredVolume readItkHeader(const std::filesystem::path& file, const ItkReader& reader);

/// Points the volume at one block of bytes. An offset of -1 means that the voxels end where the file does.
void locateData(StoredVolume& volume, const std::filesystem::path& dataFile, std::int64_t offset);

}  // namespace limn::io
