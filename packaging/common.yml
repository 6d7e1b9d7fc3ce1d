# What every flavour needs. VTK 9.7 conflicts with LibTorch 2.10, the newest with both CPU and CUDA builds.
channels: [conda-forge, nodefaults]
dependencies:
  - gcc_linux-64=14.4
  - gxx_linux-64=14.4
  - sysroot_linux-64=2.34 # The oldest glibc that the packages run on.
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  - qt6-main=6.11
  - vtk=9.6
  - libgl-devel=1.7
  - libitk-devel=5.4
  - libsqlite=3.54
  - isa-l=2.32
  - icu=78
  - libtiff=4.7
  - pugixml=1.15
  - zlib=1.3 # ITK's and DCMTK's CMake files ask for it.
  - dcmtk=3.7
  - libcurl=8.23
  - openssl=3.6
  - openjpeg=2.5
  - nlohmann_json=3.12
  - yaml-cpp=0.8
  - cli11=2.7
  - xxhash=0.8
  # Independent answers for the tests. The program itself uses no Python.
  - python=3.12
  - nibabel=5.4
  - scipy=1.18
  - pytest=9.1
