limn_add_tests(fuzz-tests test_headers limn_io)

# The parsers of engine/learn need no LibTorch. They are compiled again here, so that the sanitizers reach them.
set(parsers runtime/weights/Pickle.cpp runtime/network/Architecture.cpp families/nnunet/exchange/Plans.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/engine/learn/)
target_sources(fuzz-tests PRIVATE ${parsers})
