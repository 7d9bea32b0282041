// Runs the WebAssembly trace processor of Perfetto's UI, in the directory given as the argument.
// Standard input and output carry its stream of RPC messages. The bundle expects a web worker.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = (name) => fs.readFileSync(path.join(process.argv[2], name));
const port = { postMessage: (data) => process.stdout.write(data) };

globalThis.self = globalThis;
globalThis.location = { href: "" };
globalThis.importScripts = () => {};
globalThis.XMLHttpRequest = class {
	open(method, name) {
		this.response = read(name);
	}
	send() {}
};
console.log = console.error;

vm.runInThisContext(read("engine_bundle.js").toString());
self.onmessage({ data: port });
setTimeout(() => port.onmessage({ data: new Uint8Array(fs.readFileSync(0)) }));
