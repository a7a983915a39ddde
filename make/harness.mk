# Tips and roles, on real test hosts. See docs/memory.md.
.PHONY: bench-tips bench-roles

HOST_BENCH = go test -tags integration -run '^$$' -benchtime 1x -timeout 60m $(TESTFLAGS) ./bench/memory -bench

bench: bench-tips bench-roles

bench-tips: build host-image
	$(HOST_BENCH) Tips

bench-roles: build host-image $(LLAMA_SERVER) $(firstword $(MODELS))
	LLAMA_SERVER='$(LLAMA_SERVER)' CHAT_GGUF='$(firstword $(MODELS))' $(HOST_BENCH) RealModel
