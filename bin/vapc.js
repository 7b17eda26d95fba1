#!/usr/bin/env node
import { main } from '../dist/compiler/cli/main.js';

await main(process.argv.slice(2));
