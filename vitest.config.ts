import { defineConfig } from "vitest/config";

export default defineConfig({
	test: {
		include: ["test/**/*.test.ts"],
		// Many tests start real processes, which is slow on a busy machine.
		testTimeout: 90_000,
		hookTimeout: 90_000,
		expect: { poll: { interval: 10, timeout: 30_000 } },
		maxWorkers: 2,
		unstubEnvs: true,
	},
});
