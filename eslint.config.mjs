import js from "@eslint/js";
import globals from "globals";

// Devices' names come from anywhere, so no text may be read as HTML or as code.
const asHtml = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"];

export default [
  { ignores: [".venv/", "build/"] },
  js.configs.recommended,
  {
    languageOptions: { ecmaVersion: 2022, globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...asHtml.map((property) => ({ property, message: "Set text as text." }))],
    },
  },
  { files: ["benchmarks/**/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
];
