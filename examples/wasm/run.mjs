// Runs the example in Node. usage: node run.mjs MODULE.wasm
import { readFileSync } from "node:fs";

function print(address, length) {
  const bytes = new Uint8Array(instance.exports.memory.buffer, address, length);
  console.log(new TextDecoder().decode(bytes));
}

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), {
  host: { print },
});
instance.exports.run();
