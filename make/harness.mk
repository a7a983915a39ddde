# Tips and roles, on real test hosts. See docs/figures.md.
.PHONY: bench-tips bench-roles

bench: bench-tips bench-roles

bench-tips: build host-image
	$(GO_BENCH) ./bench/memory -bench Tips

bench-roles: build host-image $(LLAMA_SERVER) $(firstword $(MODELS))
	LLAMA_SERVER='$(LLAMA_SERVER)' CHAT_GGUF='$(firstword $(MODELS))' $(GO_BENCH) ./bench/memory -bench RealModel
