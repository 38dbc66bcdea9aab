// SPDX-License-Identifier: GPL-2.0-only
// Draws the data of report_html.c. Recorded text reaches the page only through textContent.
'use strict';

/** @type {(id: string) => HTMLElement} */
const element = (id) => document.getElementById(id);
const data = JSON.parse(element('data').textContent);
const canvas = element('map');

const NO_VALUE = 255, CLOCK = 0, BUSY = 1, LOST = 2;
const LEFT = 64, TOP = 22, BOTTOM = 24, MIN_VIEW_MS = 1000;
// From light to dark, so that the order shows without any colour. Dark is slow, or busy.
const RAMP = [[255, 247, 214], [254, 196, 79], [222, 96, 44], [140, 30, 110], [28, 14, 84]];
const GREY = [226, 230, 236], STRIPE = [150, 150, 150], WHITE = [255, 255, 255];

const columns = data.columns.map(([start, end, digits]) => ({
	start, end, bytes: Uint8Array.from({ length: digits.length / 2 }, (_, i) => parseInt(digits.substr(2 * i, 2), 16)),
}));
const rowOfCpu = new Map(data.cpus.map((cpu, row) => [cpu, row]));
const height = Math.min(Math.max(data.cpus.length, Math.min(36 * data.cpus.length, 320)), 640);
const highest = [1, 100, 100], isKnown = [false, false, false];
let view = [data.since, data.until], measure = LOST, chosen = -1, drag = null;

/** @param {number} time @returns {[number, number, string]} when the zone's rule began, its offset and its name */
function zoneAt(time) {
	return data.zones.filter(([start], i) => !i || start <= time).pop() || [0, 0, 'UTC'];
}

/** @param {number} time @returns {string} as 2026-01-31 03:12:04.250 */
function timeText(time) {
	return new Date(time + zoneAt(time)[1]).toISOString().replace('T', ' ').slice(0, 23);
}

/** @param {number} seconds @returns {string} */
function spanText(seconds) {
	const [size, unit] = seconds < 120 ? [1, 's'] : seconds < 7200 ? [60, 'min'] : seconds < 172800 ? [3600, 'h'] : [86400, 'days'];
	return `${(seconds / size).toFixed(1)} ${unit}`;
}

/** @param {number} byte @returns {number} from 0 for the lightest colour to 1 */
function darkness(byte) {
	return measure === CLOCK ? 1 - byte / highest[CLOCK] : Math.min(byte / 100, 1);
}

/** @param {number} share @returns {number[]} */
function colour(share) {
	const place = Math.min(share * (RAMP.length - 1), RAMP.length - 1.001), low = Math.floor(place);
	return RAMP[low].map((part, i) => Math.round(part + (RAMP[low + 1][i] - part) * (place - low)));
}

const mapWidth = () => Math.max(canvas.clientWidth - LEFT, 1);
/** @type {(time: number) => number} */
const xOf = (time) => (time - view[0]) / Math.max(view[1] - view[0], 1) * mapWidth();
/** @type {(event: MouseEvent) => number} */
const timeOf = (event) => view[0] + (event.offsetX - LEFT) / mapWidth() * (view[1] - view[0]);
/** @type {(row: number) => number} */
const yOf = (row) => Math.floor(row * height / data.cpus.length);

// Where several figures fall on one pixel, the darkest shows. -1 is no figure, and -2 no recording.
/** @param {number} width @returns {Float32Array} */
function shades(width) {
	const pixels = new Float32Array(width * height).fill(-2);
	for (const { start, end, bytes } of columns.filter((column) => column.end > view[0] && column.start < view[1])) {
		const left = Math.max(Math.floor(xOf(start)), 0), right = Math.min(Math.max(Math.floor(xOf(end)), left + 1), width);
		data.cpus.forEach((_, row) => {
			const byte = bytes[3 * row + measure], shade = byte === NO_VALUE ? -1 : darkness(byte);
			for (let y = yOf(row); y < Math.max(yOf(row + 1), yOf(row) + 1); y++)
				for (let at = y * width + left; at < y * width + right; at++)
					pixels[at] = Math.max(pixels[at], shade);
		});
	}
	return pixels;
}

/** @param {CanvasRenderingContext2D} pen */
function drawHeat(pen) {
	const width = mapWidth(), image = new ImageData(width, height), scratch = document.createElement('canvas');
	const palette = Array.from({ length: 101 }, (_, i) => colour(i / 100));
	shades(width).forEach((shade, at) => {
		const isStripe = (at % width + Math.floor(at / width)) % 8 === 0;
		image.data.set(shade >= 0 ? palette[Math.round(100 * shade)] : shade === -1 ? GREY : isStripe ? STRIPE : WHITE, 4 * at);
		image.data[4 * at + 3] = 255;
	});
	Object.assign(scratch, { width, height }).getContext('2d').putImageData(image, 0, 0);
	pen.imageSmoothingEnabled = false;
	pen.drawImage(scratch, 0, 0);
	pen.fillStyle = '#fff';
	for (let row = 1; height >= 8 * data.cpus.length && row < data.cpus.length; row++)
		pen.fillRect(0, yOf(row), width, 1);
}

/** @param {CanvasRenderingContext2D} pen */
function drawAxes(pen) {
	const every = 2 ** Math.ceil(Math.log2(Math.max(16 * data.cpus.length / height, 1)));
	const steps = [0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400, 172800, 604800].map((s) => 1000 * s);
	const least = (view[1] - view[0]) * 100 / mapWidth(), step = steps.find((size) => size >= least) || Math.ceil(least / 86400000) * 86400000;
	const offset = zoneAt(view[0])[1];
	Object.assign(pen, { fillStyle: '#111', textAlign: 'right', textBaseline: 'middle' });
	for (let row = 0; row < data.cpus.length; row += every)
		pen.fillText(`CPU ${data.cpus[row]}`, -6, (yOf(row) + yOf(row + 1)) / 2);
	pen.textAlign = 'center';
	for (let time = Math.ceil((view[0] + offset) / step) * step - offset; time <= view[1]; time += step) {
		const text = timeText(time), isMidnight = text.includes(' 00:00:00.000');
		pen.fillRect(xOf(time), height, 1, 5);
		if (xOf(time) < mapWidth() - 30)
			pen.fillText(isMidnight || step >= 86400000 ? text.slice(0, 10) : text.slice(11, step < 1000 ? 21 : step < 60000 ? 19 : 16), xOf(time), height + 15);
	}
}

// A box for each run of neighbouring CPUs, and a mark with the number above the map.
/** @param {CanvasRenderingContext2D} pen */
function drawEpisodes(pen) {
	let freeFrom = -LEFT;
	pen.textAlign = 'left';
	data.episodes.forEach((episode, number) => {
		const start = 1000 * episode.time, left = Math.max(xOf(start), 0), right = Math.min(xOf(start + 1000 * episode.seconds), mapWidth());
		const rows = episode.cpus.filter((cpu) => rowOfCpu.has(cpu)).map((cpu) => rowOfCpu.get(cpu)), width = Math.max(right - left, 3);
		if (right < left)
			return;
		pen.fillStyle = '#111';
		pen.fillRect(left, -6, width, 4);
		if (left >= freeFrom || number === chosen) {
			pen.fillText(String(number + 1), Math.min(left, mapWidth() - 22), -14);
			freeFrom = left + 28;
		}
		for (let first = 0, last = 0; first < rows.length; first = ++last) {
			while (rows[last + 1] === rows[last] + 1)
				last++;
			const tall = yOf(rows[last] + 1) - yOf(rows[first]), gap = tall < 4 ? 3 : 1;
			const box = [left - 1, yOf(rows[first]) - gap, width + 2, tall + 2 * gap];
			Object.assign(pen, { strokeStyle: '#111', lineWidth: number === chosen ? 3 : 1 }).strokeRect(...box);
		}
	});
}

/** @param {HTMLElement} parent @param {string} tag @param {string} text @param {string} className @returns {HTMLElement} */
function add(parent, tag, text = '', className = '') {
	return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function drawLegend() {
	const legend = element('legend'), top = measure === CLOCK ? highest[CLOCK] * data.mhzStep : 100;
	/** @type {(background: string, text: string) => void} */
	const key = (background, text) => {
		const item = add(legend, 'span');
		add(item, 'i').style.background = background;
		add(item, 'span', text);
	};
	legend.textContent = '';
	for (const share of [0, 0.25, 0.5, 0.75, measure === CLOCK ? 0.9 : 1])
		key(`rgb(${colour(share)})`, measure === CLOCK ? `${Math.round(top * (1 - share))} MHz` : `${top * share}%`);
	key(`rgb(${GREY})`, measure === BUSY ? 'not measured' : 'idle, or not measured');
	key('repeating-linear-gradient(135deg, #fff 0 4px, #969696 4px 5px)', 'not recorded');
	add(legend, 'span', `${timeText(view[0]).slice(0, 19)} to ${timeText(view[1]).slice(0, 19)} ${zoneAt(view[0])[2]}`, 'minor').id = 'view';
}

function draw() {
	const scale = window.devicePixelRatio, pen = canvas.getContext('2d');
	canvas.style.height = `${TOP + height + BOTTOM}px`;
	Object.assign(canvas, { width: canvas.clientWidth * scale, height: (TOP + height + BOTTOM) * scale });
	pen.setTransform(scale, 0, 0, scale, LEFT * scale, TOP * scale);
	pen.font = '12px system-ui, sans-serif';
	drawHeat(pen);
	drawAxes(pen);
	drawEpisodes(pen);
	drawLegend();
	if (drag) {
		pen.fillStyle = 'rgba(0, 90, 200, 0.3)';
		pen.fillRect(xOf(drag[0]), 0, xOf(drag[1]) - xOf(drag[0]), height);
	}
}

/** @param {number} middle @param {number} span */
function show(middle, span) {
	const length = Math.min(Math.max(span, MIN_VIEW_MS), data.until - data.since);
	const start = Math.min(Math.max(middle - length / 2, data.since), data.until - length);
	view = [start, start + length];
	draw();
}

/** @param {number} number */
function choose(number) {
	const { time, seconds } = data.episodes[number];
	chosen = number;
	[...element('episodes').rows].forEach((row, i) => row.classList.toggle('chosen', i === number));
	show(1000 * (time + seconds / 2), Math.max(5000 * seconds, 20000));
	canvas.scrollIntoView({ block: 'nearest' });
}

/** @param {{name: string, cycles: ?number, estimated_cycles: ?number, cpu_seconds: number, hit: boolean}} workload @returns {string} */
function workloadText({ name, cycles, estimated_cycles: estimated, cpu_seconds: seconds, hit }) {
	const doubt = !estimated ? '' : estimated < cycles ? ' (partly estimated)' : ' (estimated)';
	return `${hit ? 'Hit' : 'Ran meanwhile'}: ${name}, ${cycles === null ? `${seconds} s of CPU time` : `${(cycles / 1e9).toLocaleString('en', { maximumSignificantDigits: 3 })} billion cycles${doubt}`}`;
}

function listEpisodes() {
	data.episodes.forEach((episode, number) => {
		const row = add(element('episodes'), 'tr');
		add(add(row, 'td'), 'button', String(number + 1)).onclick = () => choose(number);
		add(row, 'td', timeText(1000 * episode.time).slice(0, 19));
		add(row, 'td', spanText(episode.seconds));
		add(row, 'td', episode.headline + (episode.parts > 1 ? `, ${episode.parts} times` : ''));
		const why = add(row, 'td'), who = add(row, 'td');
		add(why, 'div', [episode.reasons.join(', '), episode.evidence].filter(Boolean).join(': '));
		add(why, 'div', episode.advice ? `Next: ${episode.advice}` : '', 'minor');
		for (const workload of [...episode.workloads.filter(({ hit }) => hit), ...episode.workloads.filter(({ hit }) => !hit).slice(0, 3)])
			add(who, 'div', workloadText(workload), workload.hit ? '' : 'minor');
	});
	element('heading').textContent = !data.episodeCount ? 'No episodes' :
		data.episodeCount > data.episodes.length ? `The worst ${data.episodes.length} of ${data.episodeCount} episodes` : 'Episodes';
}

/** @param {MouseEvent} event @returns {string} */
function pointedText(event) {
	const time = timeOf(event), row = Math.floor((event.offsetY - TOP) * data.cpus.length / height);
	const column = columns.find(({ start, end }) => start <= time && time < end);
	if (event.offsetX < LEFT || !(row in data.cpus))
		return '';
	const [clock, busy, lost] = column ? column.bytes.subarray(3 * row) : [];
	const figures = !column ? ['not recorded'] : [
		clock === NO_VALUE ? 'no clock' : `about ${clock * data.mhzStep} MHz`, busy !== NO_VALUE && `${busy}% busy`,
		lost !== NO_VALUE && `${lost}% of the speed lost`, `over ${spanText((column.end - column.start) / 1000)}`,
	];
	return `CPU ${data.cpus[row]} at ${timeText(time).slice(0, 19)}: ${figures.filter(Boolean).join(', ')}`;
}

function listen() {
	const middle = () => (view[0] + view[1]) / 2, span = () => view[1] - view[0];
	element('in').onclick = () => show(middle(), span() / 3);
	element('out').onclick = () => show(middle(), span() * 3);
	element('earlier').onclick = () => show(middle() - span() / 2, span());
	element('later').onclick = () => show(middle() + span() / 2, span());
	element('all').onclick = () => show(middle(), Infinity);
	element('measure').onchange = (event) => {
		measure = Number(event.target.value);
		draw();
	};
	canvas.onmousedown = (event) => {
		drag = [timeOf(event), timeOf(event)];
	};
	canvas.onmousemove = (event) => {
		element('pointed').textContent = pointedText(event);
		if (drag) {
			drag[1] = timeOf(event);
			draw();
		}
	};
	window.onmouseup = () => {
		const [from, to] = drag || [0, 0];
		drag = null;
		if (Math.abs(xOf(to) - xOf(from)) > 4)
			show((from + to) / 2, Math.abs(to - from));
	};
	window.onresize = draw;
}

for (const { bytes } of columns) {
	bytes.forEach((byte, at) => {
		isKnown[at % 3] = isKnown[at % 3] || byte !== NO_VALUE;
		if (at % 3 === CLOCK && byte !== NO_VALUE)
			highest[CLOCK] = Math.max(highest[CLOCK], byte);
	});
}
measure = isKnown[LOST] ? LOST : isKnown[CLOCK] ? CLOCK : BUSY;
element('measure').value = String(measure);
element('title').textContent = ['cpuclk report', data.processor.trim()].filter(Boolean).join(': ');
element('summary').textContent = data.overview.summary;
listEpisodes();
listen();
draw();
