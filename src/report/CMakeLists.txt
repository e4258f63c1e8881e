heddle_part(report USES support LIBRARIES llvm_headers nlohmann_json::nlohmann_json)
