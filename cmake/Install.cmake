# Limn's own files. The libraries come from a conda environment around them, or from packaging/tools/bundle.py.

install(PROGRAMS $<TARGET_FILE:limn> DESTINATION bin)
# INSTALL_RPATH would keep the build's environment, which conda's compiler adds by itself.
install(CODE [[file(RPATH_SET FILE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/limn" NEW_RPATH "$ORIGIN/../lib")]])
install(PROGRAMS packaging/desktop/limn-desktop-setup DESTINATION bin)
install(FILES resources/models/starter.safetensors resources/models/NOTICE.md DESTINATION share/limn)
install(FILES packaging/desktop/limn.desktop DESTINATION share/applications)
install(FILES resources/icons/limn.svg DESTINATION share/icons/hicolor/scalable/apps)
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md engine/core/volume/UNICODE-LICENSE.txt DESTINATION share/doc/limn)
install(FILES resources/models/NOTICE.md DESTINATION share/doc/limn/resources/models) # Where the manual links to.
install(DIRECTORY docs DESTINATION share/doc/limn)

function(limn_install_completion shell folder name)
    set(script ${PROJECT_BINARY_DIR}/completion.${shell})
    install(CODE "execute_process(COMMAND [[$<TARGET_FILE:limn>]] completion ${shell} OUTPUT_FILE [[${script}]]
                                  COMMAND_ERROR_IS_FATAL ANY)")
    install(FILES ${script} DESTINATION share/${folder} RENAME ${name})
endfunction()
limn_install_completion(bash bash-completion/completions limn)
limn_install_completion(zsh zsh/site-functions _limn)
