// The page's links to its sections, and the tooltips and legends of its plots.
"use strict";

const HOVER_RADIUS = 10; // maximum distance from the pointer to a cell, in SVG units
const tip = Object.assign(document.createElement("div"), { id: "tip", hidden: true });

function showTooltip(text, event) {
	tip.hidden = !text;
	tip.textContent = text;
	tip.style.left = tip.style.top = "0";
	const above = event.clientY + tip.offsetHeight + 24 > innerHeight;
	tip.style.left = `${Math.min(event.clientX + 12, document.body.clientWidth - tip.offsetWidth - 4)}px`;
	tip.style.top = `${event.clientY + (above ? -tip.offsetHeight - 8 : 16)}px`;
}

function initializePlot(figure) {
	const svg = figure.querySelector("svg");
	const data = JSON.parse(svg.querySelector("script").textContent);
	const pitch = data.width / (data.times.length - 1);
	const hidden = new Set();
	const cells = [];

	for (let i = 0; i < data.cells.length; i += 4) {
		const [row, column, series, count] = data.cells.slice(i, i + 4);
		cells.push({ row, column, series, count, x: data.left + (column + 0.5) * pitch, y: data.rows[row][0] });
	}

	function formatTooltip({ x, y }) {
		const getDistance = cell => Math.hypot(Math.max(0, Math.abs(cell.x - x) - pitch / 2), cell.y - y);
		const near = cells.filter(cell => !hidden.has(cell.series) && getDistance(cell) < HOVER_RADIUS);
		if (!near.length)
			return "";
		const { row, column } = near.reduce((a, b) => getDistance(b) < getDistance(a) ? b : a);
		const counts = near.filter(cell => cell.row === row && cell.column === column)
			.map(cell => `${data.series[cell.series]}: ${cell.count.toLocaleString("en")}`);
		return [data.rows[row][1], `${data.times[column]} to ${data.times[column + 1]}`, ...counts].join("\n");
	}

	svg.addEventListener("mousemove", event => {
		const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
		showTooltip(formatTooltip(point), event);
	});
	svg.addEventListener("mouseleave", event => showTooltip("", event));
	figure.addEventListener("change", ({ target }) => {
		hidden[target.checked ? "delete" : "add"](Number(target.value));
		for (const path of svg.querySelectorAll(`[data-series="${target.value}"]`))
			path.classList.toggle("off", !target.checked);
	});
}

document.body.append(tip);
document.querySelectorAll(".plot").forEach(initializePlot);
for (const { id, textContent } of document.querySelectorAll("h2"))
	document.querySelector("nav").append(Object.assign(document.createElement("a"), { href: `#${id}`, textContent }));
