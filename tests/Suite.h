#pragma once

#include <QCoreApplication>
#include <QTest>

/// Ends a suite's file. The suites of a folder share a program, which runs the one that its first argument names.
/// CMake writes that program's `main`, which calls a function with the name of the suite's file.
#define LIMN_SUITE(space, Suite)                                                   \
    int Suite(int argc, char** argv) { /* NOLINT(readability-identifier-naming) */ \
        const QCoreApplication application(argc, argv);                            \
        space::Suite suite;                                                        \
        return QTest::qExec(&suite, argc, argv);                                   \
    }
