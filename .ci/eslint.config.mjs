import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

const browserScripts = ["server/doors/console/**", "presence/dashboard/**", "tests/console/foreign-page.js"];

export default defineConfig(
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: browserScripts, languageOptions: { globals: globals.browser } },
  { ignores: browserScripts, languageOptions: { globals: globals.node } },
  { files: ["**/*.{ts,mts}"], extends: [typescript.configs.strict] },
  {
    files: ["sdk/typescript/src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-module-boundary-types": "error",
      // One interface serves Node, whose cryptography is synchronous, and browsers.
      "@typescript-eslint/require-await": "off",
    },
  },
);
