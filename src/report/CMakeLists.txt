heddle_part(report USES support LIBRARIES llvm_headers nlohmann_json::nlohmann_json)
heddle_embed_profile_page(profile/html.cpp "${CMAKE_CURRENT_SOURCE_DIR}/profile/page")
