"""`lemmabot demo`: the real service, a stand-in for GitHub, and a story played on both."""
