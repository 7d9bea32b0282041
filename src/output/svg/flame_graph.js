// Zoom, search and tooltips for the flame graph that contains this script. It draws from the
// embedded JSON, which has more frames than the static image for viewers without scripts.
"use strict";
(svg => {
	const MIN_FRAME_WIDTH = 0.4; // pixels; narrower frames are not drawn
	const data = JSON.parse(svg.querySelector("script").textContent);
	const canvas = svg.querySelector(".frames");
	const isStandalone = svg === document.documentElement;
	const frames = readFrames();
	const [root] = frames;
	const drawn = new WeakMap();
	let focus = root;
	let found = null; // while searching, whether each name matches

	// Frames are in preorder. A frame's descendants have the indexes from `index` + 1 to `end` - 1.
	function readFrames() {
		const all = [], path = [];

		for (const [depth, name, style, samples, ...totals] of data.frames) {
			const parent = depth ? path[depth - 1] : null;
			const width = totals.reduce((sum, total, side) => sum + getFraction(total, side), 0);
			const start = parent ? parent.nextChildStart : 0;

			while (path.length > depth)
				path.pop().end = all.length;
			if (parent)
				parent.nextChildStart += width;
			path.push({ index: all.length, parent, depth, name, style, samples, totals, width, start, nextChildStart: start });
			all.push(path[depth]);
		}
		path.forEach(frame => frame.end = all.length);
		return all;
	}

	function getFraction(weight, side) {
		return weight / (data.sides[side].total || 1);
	}

	// Visits the subtree of `top` in preorder, skipping a frame's children if `visit` returns false.
	function visitFrames(top, visit) {
		for (let i = top.index; i < top.end;)
			i = visit(frames[i]) ? i + 1 : frames[i].end;
	}

	function createElement(namespace, tag, attributes, ...children) {
		const element = document.createElementNS(namespace, tag);

		for (const name in attributes)
			element.setAttribute(name, attributes[name]);
		element.append(...children);
		return element;
	}

	const createSvg = (...parts) => createElement(svg.namespaceURI, ...parts);
	const createHtml = (...parts) => createElement("http://www.w3.org/1999/xhtml", ...parts);

	function drawFrame(frame, left, width, pixels) {
		const [classes] = data.styles[frame.style];
		const [name] = data.names[frame.name];
		const maxCharacters = Math.floor((pixels - 2 * data.indent) / data.character);
		const whole = { width: "100%", height: "100%" };
		const element = createSvg("svg", {
			x: `${100 * left}%`, y: frame.depth * data.row, width: `${100 * width}%`, height: data.row, class: classes,
		}, createSvg("rect", whole));

		element.classList.toggle("thin", pixels < data.thin);
		element.classList.toggle("above", frame.depth < focus.depth);
		element.classList.toggle("found", Boolean(found?.[frame.name]));
		if (element.classList.contains("inferred"))
			element.append(createSvg("rect", { ...whole, class: "hatch" }));
		if (maxCharacters >= data.shortest)
			element.append(createSvg("text", { x: data.indent, y: data.baseline }, name.length > maxCharacters ? `${name.slice(0, maxCharacters - 1)}…` : name));
		drawn.set(element, frame);
		return element;
	}

	function drawGraph() {
		const pixels = svg.getBoundingClientRect().width * canvas.width.baseVal.valueInSpecifiedUnits / 100;
		const fragment = document.createDocumentFragment();
		let rows = 0;

		for (let frame = focus.parent; frame; frame = frame.parent)
			fragment.append(drawFrame(frame, 0, 1, pixels));
		visitFrames(focus, frame => {
			const width = frame.width / focus.width;

			if (!(width * pixels >= MIN_FRAME_WIDTH))
				return false;
			fragment.append(drawFrame(frame, (frame.start - focus.start) / focus.width, width, width * pixels));
			rows = Math.max(rows, frame.depth + 1);
			return true;
		});
		canvas.replaceChildren(fragment);
		canvas.classList.toggle("searching", Boolean(found));
		canvas.setAttribute("height", rows * data.row);

		const height = canvas.y.baseVal.value + (rows + 1) * data.row;

		svg.setAttribute("height", isStandalone ? Math.max(height, innerHeight) : height);
		reset.disabled = focus === root;
	}

	function zoomToFrame(frame) {
		focus = frame;
		tip.hidden = true;
		drawGraph();
		canvas.querySelector(":scope > :not(.above)")?.scrollIntoView({ block: "nearest" });
	}

	const formatPercent = part => part && part < 5e-5 ? "under 0.01%" : `${(100 * part).toFixed(2)}%`;

	function formatDuration(nanoseconds) {
		const power = Math.min(3, Math.floor(Math.log10(nanoseconds || 1) / 3));

		return `${(nanoseconds / 1000 ** power).toFixed(power ? 3 : 0)} ${["ns", "us", "ms", "s"][power]}`;
	}

	function formatWeight(weight, side) {
		const { time, unit } = data.sides[side];

		return `${formatPercent(getFraction(weight, side))} (${time ? formatDuration(weight) : `${weight.toLocaleString("en")} ${unit}`})`;
	}

	function buildTooltip(frame) {
		const [name, binary] = data.names[frame.name];
		const own = [...frame.totals];
		const lines = [[binary, data.styles[frame.style][1]].filter(Boolean).join(", ")];

		for (let i = frame.index + 1; i < frame.end; i = frames[i].end)
			frames[i].totals.forEach((total, side) => own[side] -= total);
		frame.totals.forEach((total, side) => lines.push(
			`${data.sides[side].label}: ${formatWeight(total, side)}${isMerged(frame) ? "" : `, self ${formatWeight(own[side], side)}`}`));
		if (frame.samples)
			lines.push(`samples: ${frame.samples.toLocaleString("en")}`);
		if (data.sides.length > 1) {
			const points = 100 * (getFraction(frame.totals[1], 1) - getFraction(frame.totals[0], 0));

			lines.push(`change: ${points < 0 ? "" : "+"}${points.toFixed(2)} percentage points`);
		} else if (focus !== root && frame.depth > focus.depth) {
			lines.push(`${formatPercent(frame.width / focus.width)} of the zoomed frame`);
		}
		return [createHtml("b", {}, name), lines.filter(Boolean).join("\n")];
	}

	function isMerged(frame) {
		return data.styles[frame.style][0].includes("merged");
	}

	function showTooltip(event) {
		const frame = drawn.get(event.target.parentNode);
		const box = svg.getBoundingClientRect();

		tip.hidden = !frame;
		if (!frame)
			return;
		tip.replaceChildren(...buildTooltip(frame));

		const bottom = isStandalone ? innerHeight : Math.min(innerHeight, svg.parentNode.getBoundingClientRect().bottom);
		const above = event.clientY + tip.offsetHeight + 24 > bottom;

		tip.style.left = `${Math.max(0, Math.min(event.clientX - box.left + 12, box.width - tip.offsetWidth - 4))}px`;
		tip.style.top = `${event.clientY - box.top + (above ? -tip.offsetHeight - 8 : 16)}px`;
	}

	// Names often contain [ and *, so `text` is a regular expression only if it has no literal match.
	function matchNames(text) {
		const fold = text === text.toLowerCase();
		const names = data.names.map(([name]) => name);
		const literalMatches = names.map(name => (fold ? name.toLowerCase() : name).includes(text));

		try {
			const pattern = new RegExp(text, fold ? "i" : "");

			return literalMatches.includes(true) ? literalMatches : names.map(name => pattern.test(name));
		} catch {
			return literalMatches;
		}
	}

	// Nested matches count once. A merged frame may contain matches, so the sum is then a lower bound.
	function countMatches() {
		const sums = data.sides.map(() => 0);
		let exact = true;

		visitFrames(root, frame => {
			if (isMerged(frame))
				exact = found[frame.name] = false;
			else if (found[frame.name])
				frame.totals.forEach((total, side) => sums[side] += total);
			return !found[frame.name];
		});
		if (!sums.some(Boolean))
			return exact ? "No match" : "No match outside the merged frames";

		const parts = sums.map((sum, side) => `${formatWeight(sum, side)}${sums.length > 1 ? ` of ${data.sides[side].label}` : ""}`);

		return `Matches ${exact ? "" : "at least "}${parts.join(" and ")}`;
	}

	function updateSearch() {
		found = input.value ? matchNames(input.value) : null;
		if (found)
			found[root.name] = false;
		result.textContent = found ? countMatches() : "";
		drawGraph();
	}

	function onKey(event) {
		if (event.key === "Escape" && input.value) {
			input.value = "";
			updateSearch();
		} else if (event.key === "Escape") {
			zoomToFrame(root);
		} else if (event.target !== input && (event.key === "/" || (isStandalone && event.key === "f" && (event.ctrlKey || event.metaKey)))) {
			input.focus();
		} else {
			return;
		}
		event.preventDefault();
	}

	const input = createHtml("input", { type: "search", placeholder: "Search: text or a regular expression", "aria-label": "Search" });
	const reset = createHtml("button", {}, "Reset zoom");
	const result = createHtml("output", {});
	const tip = createHtml("div", { class: "tip", hidden: "" });
	const hint = createHtml("span", { class: "hint" }, "Click a frame to zoom; / searches and Esc goes back");
	const placeholder = svg.querySelector(".scriptless");

	placeholder.replaceWith(createSvg("foreignObject", {
		x: canvas.getAttribute("x"), y: placeholder.getAttribute("y") - data.row, width: canvas.getAttribute("width"), height: 24,
	}, createHtml("div", { class: "controls" }, input, reset, result, hint)));
	svg.append(createSvg("foreignObject", { width: 1, height: 1 }, tip));
	svg.setAttribute("width", "100%");
	input.addEventListener("input", updateSearch);
	reset.addEventListener("click", () => zoomToFrame(root));
	canvas.addEventListener("click", event => zoomToFrame(drawn.get(event.target.parentNode) ?? focus));
	canvas.addEventListener("mousemove", showTooltip);
	canvas.addEventListener("mouseleave", () => tip.hidden = true);
	addEventListener("keydown", onKey);
	addEventListener("resize", drawGraph);
	drawGraph();
})(document.currentScript.parentNode);
