#include "engine/io/Itk.h"

#include <itkDataObject.h>
#include <itkImageSourceCommon.h>
#include <itkMersenneTwisterRandomVariateGenerator.h>
#include <itkMetaImageIO.h>
#include <itkMultiThreaderBase.h>
#include <itkOutputWindow.h>
#include <itkThreadPool.h>

#include <mutex>

namespace limn::io {

void setUpItk() {
    static std::once_flag once;
    std::call_once(once, [] {
        itk::Object::GlobalWarningDisplayOff();
        itk::MetaImageIO::New();  // Also the object factories and the time stamp.
        itk::OutputWindow::GetInstance();
        itk::DataObject::GetGlobalReleaseDataFlag();
        itk::ImageSourceCommon::GetGlobalDefaultSplitter();
        itk::MultiThreaderBase::GetGlobalDefaultThreader();
        itk::MultiThreaderBase::GetGlobalDefaultNumberOfThreads();
        itk::ThreadPool::GetDoNotWaitForThreads();  // Starts none of its threads.
        itk::Statistics::MersenneTwisterRandomVariateGenerator::GetInstance();
    });
}

}  // namespace limn::io
