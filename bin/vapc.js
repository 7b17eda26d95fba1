#!/usr/bin/env node
// This is CommonJS (see package.json beside it), so that a command that needs no ES module never starts Node's loader for them.
const { importLazily } = require('../dist/bundles/base/loader.cjs');

importLazily('cli/main.cjs').then(({ main }) => main(process.argv.slice(2)));
