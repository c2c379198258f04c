import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // One file at a time, so that no cluster takes the port of another's stopped daemon.
    fileParallelism: false,
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
