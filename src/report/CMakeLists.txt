heddle_part(report USES support LIBRARIES nlohmann_json::nlohmann_json)
