.PHONY: both native narrow

both: native narrow

native:
	$(MAKE) --jobs=1 test compat

narrow:
	$(MAKE) --jobs=1 test-narrow test-gpu test-install
