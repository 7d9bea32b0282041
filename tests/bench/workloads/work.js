// Keeps Node.js busy for the given seconds of CPU time in generated code, the runtime and the collector.
'use strict';
const util = require('util');
const zlib = require('zlib');

let seed = 1;
const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const OPERATIONS = { '+': (a, b) => a + b, '-': (a, b) => a - b, '*': (a, b) => (a * b) % 1009 };

function grow(depth) {
	if (!depth || !random(9))
		return String(random(100));
	return `(${grow(depth - 1)} ${'+-*'[random(3)]} ${grow(depth - 1)})`;
}

function parse(tokens) {
	const token = tokens.next().value[0];
	if (token !== '(')
		return { value: Number(token) };
	const node = { left: parse(tokens), operation: tokens.next().value[0], right: parse(tokens) };
	tokens.next();
	return node;
}

function evaluate(node) {
	return node.operation ? OPERATIONS[node.operation](evaluate(node.left), evaluate(node.right)) : node.value;
}

function countWords(text) {
	const counts = new Map();
	for (const word of text.split(/\W+/))
		counts.set(word, (counts.get(word) || 0) + 1);
	return [...counts].sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0]));
}

while (process.cpuUsage().user < 1e6 * Number(process.argv[2])) {
	const tree = parse(grow(9).matchAll(/\d+|\S/g));
	const text = zlib.inflateSync(zlib.deflateSync(JSON.stringify(tree))).toString();
	evaluate(JSON.parse(text));
	countWords(util.inspect(tree, { depth: 5 }));
}
