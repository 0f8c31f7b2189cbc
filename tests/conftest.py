from hypothesis import HealthCheck, settings

settings.register_profile(
    "thorough", max_examples=3000, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "quick", settings.get_profile("thorough"), max_examples=100, derandomize=True, database=None
)
settings.load_profile("quick")
