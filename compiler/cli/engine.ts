import { setFlagsFromString } from 'node:v8';

/** How many bytes of bytecode a function runs before Node 20 thinks of optimising it. */
const USUAL_BUDGET = 66 * 1024;

/** V8's settings for `build` and `test`. They share them, since compiled code is kept for one set of settings. */
export function tuneForBuilding(): void {
  optimiseOnlyHotCode();
  growHeapAtOnce();
  collectGarbageSooner();
}

/**
 * A build runs much code, and little of it for long. Node 20 optimises it so eagerly that this takes two fifths of all
 * the CPU time, for no gain. Later releases have no such flag, and would complain of it.
 */
export function optimiseOnlyHotCode(): void {
  setInterruptBudget(1_000_000);
}

/** Takes back `optimiseOnlyHotCode`, before work that runs little code for long. */
export function optimiseAsUsual(): void {
  setInterruptBudget(USUAL_BUDGET);
}

/**
 * V8 starts with 1 MB for new objects and doubles it now and then, and each collection on the way copies all that is
 * in use. A short run spends a tenth of its time so. This goes to the usual greatest size in one step.
 */
export function growHeapAtOnce(): void {
  setFlagsFromString('--semi-space-growth-factor=32');
}

/** V8 lets the heap grow fourfold between full collections. In a large project, the solver's garbage then takes gigabytes. */
function collectGarbageSooner(): void {
  setFlagsFromString('--heap-growing-percent=70');
}

function setInterruptBudget(bytes: number): void {
  if (process.versions.v8.startsWith('11.')) setFlagsFromString(`--interrupt-budget=${bytes}`);
}
