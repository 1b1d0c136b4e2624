const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  js.configs.recommended,
  {rules: {'eqeqeq': 'error', 'prefer-const': 'error', 'no-var': 'error'}},
  {
    // These share one scope in the page. tsc checks the names that one takes from another.
    files: ['data/page/*.js'],
    languageOptions: {sourceType: 'script', globals: globals.browser},
    rules: {
      'no-undef': 'off',
      'no-unused-vars': ['error', {vars: 'local'}],
      'no-restricted-properties': ['error', ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(
        property => ({property, message: "Users' text must stay text."}))],
    },
  },
  {
    files: ['tests/page/*.js', 'benchmarks/*.js', 'eslint.config.js'],
    languageOptions: {sourceType: 'commonjs', globals: {...globals.node, ...globals.browser}},
  },
];
