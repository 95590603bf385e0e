// The dispatcher's board. The address after # says what is shown: #trains/G101, #station/Alder, #graph, #accuracy.
// Names from the records only ever become text nodes.
const words = JSON.parse(document.getElementById("words").textContent);
const REFRESH_MS = 2000, GRAPH_REFRESH_MS = 5000, GIVE_UP_MS = 15000, HALF_MINUTE_MS = 30000;
const LOWEST_GRAPH_PX = 440, WORSE_MIN = 15, OLD_REPORT_MIN = 30;
const $ = selector => document.querySelector(selector);
let board = null, lastAnswer = null, turn = 0, timer = null, shownTrain = null, graph = {view: null, key: null, drawnAt: 0};

function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ").trim();
  node.append(...children.filter(child => child != null));
  return node;
}

// Leaves the page alone if nothing changed, so that a selection or a click under way survives.
function put(selector, ...nodes) {
  const fresh = el("div", ...nodes), place = $(selector);
  if (fresh.innerHTML !== place.innerHTML) place.replaceChildren(...fresh.childNodes);
}

const fill = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => values[name]);
const address = (view, name) => `#${view}/${encodeURIComponent(name)}`;
const link = (view, name, kind = "") => Object.assign(el(`a.${kind}`, name), {href: address(view, name), title: name});
// Times arrive on the railway's clock, and stay on it whatever the viewer's own zone.
const clock = time => time ? new Date(Date.parse(`${time.slice(0, 19)}Z`) + HALF_MINUTE_MS).toISOString().slice(11, 16) : "";
const percent = share => share == null ? "" : `${Math.round(share * 100)}%`;
const decimal = number => number == null ? "–" : number.toFixed(1);
const grade = minutes => minutes > Math.max(WORSE_MIN, board.late_min) ? "worse" : minutes > board.late_min ? "late" : "";
const delay = minutes => minutes == null ? "" : el(`span.delay.${grade(minutes)}`, signed(minutes));
const flag = (text, kind = "") => el(`span.flag.${kind}`, text);
const empty = text => el("p.empty", text);

function signed(minutes) {
  const whole = Math.round(minutes);
  return whole > 0 ? `+${whole}` : whole < 0 ? `−${-whole}` : "0";
}

function age(minutes) {
  if (minutes < 1) return words.just_now;
  return minutes < 120 ? fill(words.minutes_ago, {n: Math.floor(minutes)}) : fill(words.hours_ago, {n: Math.floor(minutes / 60)});
}

function place() {
  const [view, name = ""] = location.hash.slice(1).split("/");
  try {
    return {view: Object.hasOwn(VIEWS, view) ? view : "trains", name: decodeURIComponent(name)};
  } catch {
    return {view: "trains", name: ""};
  }
}

async function get(path, query = {}) {
  // A page opened with the token in its address may not fetch a relative one.
  const url = new URL(path, location.origin + location.pathname);
  url.search = new URLSearchParams({...query, lang: document.body.dataset.lang});
  const response = await fetch(url, {signal: AbortSignal.timeout(GIVE_UP_MS)});
  if (!response.ok) throw new Error(response.status);
  return response.json();
}

// columns: [heading, cell of a row, class].
function table(columns, rows, classOf = () => "") {
  const heads = columns.map(([heading, , kind = ""]) => el(`th.${kind}`, heading));
  const line = row => el(`tr.${classOf(row)}`, ...columns.map(([, cell, kind = ""]) => el(`td.${kind}`, cell(row))));
  return el("table", el("thead", el("tr", ...heads)), el("tbody", ...rows.map(line)));
}

// A column that draws each row's range on one scale. What has happened is a dot with no band.
function rangeColumn(rows) {
  const ends = rows.filter(row => row.status !== "out of contact").flatMap(row => [row.delay_p10_min, row.delay_p90_min, row.delay_min]);
  const low = Math.min(-2, ...ends.map(Number).filter(isFinite)), high = Math.max(10, ...ends.map(Number).filter(isFinite));
  const at = minutes => Math.min(100, Math.max(0, (minutes - low) / (high - low) * 100));
  const mark = (kind, from, to) => {
    const node = el(`i.${kind}`);
    node.style.left = `${at(from).toFixed(1)}%`;
    if (to != null) node.style.width = `${(at(to) - at(from)).toFixed(1)}%`;
    return node;
  };
  return [words.range, row => {
    const middle = row.delay_p50_min ?? row.delay_min, ahead = row.delay_p50_min != null;
    if (middle == null) return "";
    const band = ahead ? mark("band", row.delay_p10_min, row.delay_p90_min) : null;
    return el("div",
      el("small", ahead ? `${signed(row.delay_p10_min)} … ${signed(row.delay_p90_min)}` : ""),
      el(`span.scale.${grade(middle)}`, mark("zero", 0), band, mark("middle", middle)));
  }, "range"];
}

const chanceColumn = () => [fill(words.chance, {n: board.late_min}), row => percent(row.late_chance), "n"];

function lastReport(row) {
  if (row.silent_min == null) return flag(words[row.status], row.status === "not started" ? "" : "late");
  if (row.status === "out of contact") return flag(`${words[row.status]} · ${age(row.silent_min)}`, "worse");
  if (row.status === "overdue") return flag(`${words.overdue} · ${age(row.silent_min)}`, "late");
  return row.silent_min > OLD_REPORT_MIN ? flag(age(row.silent_min)) : el("small", age(row.silent_min));
}

async function trainsView(name) {
  const rows = board.trains, chosen = name || rows[0]?.train;
  const events = chosen ? (await get("v1/train", {train: chosen})).rows : [];
  return () => {
    const list = table([
      [words.train, row => link("trains", row.train, "train")],
      [words.next_station, row => link("station", row.next_station), "name"],
      [words.delay_now, row => delay(row.delay_now_min), "n"],
      [words.destination, row => link("station", row.destination), "name"],
      [words.expected, row => el("span", el("b", clock(row.forecast)), " ", el("small", clock(row.planned)))],
      [words.at_destination, row => delay(row.delay_p50_min), "n"],
      rangeColumn(rows),
      [words.last_report, lastReport],
    ], rows, row => row.train === chosen ? "chosen" : "");
    const more = board.matching > rows.length ? el("p.note", fill(words.more, {n: board.matching - rows.length})) : null;
    put("#list .rows", rows.length ? list : empty($("#search").value ? words.no_match : words.no_trains), more);
    showTrain(chosen, events);
  };
}

function showTrain(name, events) {
  // One line for each call: its arrival, or its departure where that is all it has or all that was measured.
  const calls = new Map();
  for (const event of events) {
    const key = [event.date, event.run, event.seq].join("|"), held = calls.get(key);
    if (!held || (!held.actual && !held.forecast)) calls.set(key, held && !event.actual && !event.forecast ? held : event);
  }
  const rows = [...calls.values()].filter(row => row.stop || row.actual || row.forecast), next = rows.find(row => row.forecast);
  const route = rows.length ? `${rows[0].station} → ${rows.at(-1).station}` : "";
  put("#detail h2", name, el("small", route));
  Object.assign($("#to-graph"), {href: address("graph", name ?? ""), hidden: !rows.length});
  put("#detail .rows", !rows.length ? empty(name ? words.no_match : "") : table([
    [words.station, row => el("span", link("station", row.station), " ", el("small", row.cause ?? (row.stop ? "" : words.passes))), "name"],
    [words.planned, row => clock(row.planned)],
    [words.time, row => row.cancelled && !row.actual ? flag(words.cancelled, "worse") : row.actual ? `${clock(row.actual)} ✓` : el("b", clock(row.forecast)), "state"],
    [words.delay, row => delay(row.delay_min ?? row.delay_p50_min), "n"],
    rangeColumn(rows),
  ], rows, row => row.actual ? "past" : row.cancelled ? "cancelled" : row === next ? "next" : ""));
  if (name !== shownTrain) $("#detail .rows").scrollTop = ($("#detail tr.next")?.offsetTop ?? 0) - 200;
  shownTrain = name;
}

function state(row) {
  if (row.actual) return flag(row.event === "arrival" ? words.arrived : words.departed);
  if (row.cancelled) return flag(words.cancelled, "worse");
  return row.event === "departure" ? flag(words.starts_here) : row.forecast ? "" : flag(words.timetable_only);
}

async function stationView(name) {
  const {stations} = await get("v1/stations");
  name ||= stations[0];
  const rows = name ? (await get("v1/station", {station: name})).rows : [];
  return () => {
    put("#stations", ...stations.map(station => el("option", station)));
    put("#station h2", name, el("small", words.arrivals));
    put("#station .rows", !rows.length ? empty(words.no_arrivals) : table([
      [words.time, row => el("b", clock(row.actual ?? row.forecast))],
      [words.planned, row => clock(row.planned)],
      [words.train, row => link("trains", row.train, "train")],
      [words.origin, row => link("station", row.origin), "name"],
      [words.destination, row => link("station", row.destination), "name"],
      [words.delay, row => delay(row.delay_min ?? row.delay_p50_min), "n"],
      rangeColumn(rows),
      chanceColumn(),
      ["", state, "state"],
    ], rows, row => row.actual ? "past" : row.cancelled ? "cancelled" : ""));
  };
}

let vega = null;
// The drawing library is large, so it is fetched only for the graph.
const loadVega = () => vega ??= new Promise((done, failed) => document.head.append(
  Object.assign(el("script"), {src: "static/vega.js", onload: done, onerror: error => { vega = null; failed(error); }})));

async function graphView(name) {
  if (graph.key === name && Date.now() - graph.drawnAt < GRAPH_REFRESH_MS) return () => {};
  const [{chart}] = await Promise.all([get("v1/graph", name ? {train: name} : {}), loadVega()]);
  return async () => {
    put("#graph h2", words.graph, el("small", name ? fill(words.route_of, {train: name}) : ""));
    // Drawn out of sight and swapped in, so that the page neither flickers nor loses its place.
    const old = $("#drawing"), fresh = el("div");
    const size = {width: old.clientWidth, height: Math.max(old.parentNode.clientHeight - 12, LOWEST_GRAPH_PX), autosize: {type: "fit", contains: "padding"}};
    // A stretch of time that the viewer has zoomed to stays until a double click.
    const zoom = graph.key === name ? graph.view?.view.signal("zoom").time ?? graph.zoom : null;
    if (chart && zoom) chart.layer[0].encoding.x.scale.domain = zoom.map(Number);
    const drawn = chart && await vegaEmbed(fresh, {...chart, ...size}, {renderer: "svg", actions: false});
    if (!chart) fresh.append(empty(words.no_trains));
    graph.view?.finalize();
    graph = {view: drawn, key: name, zoom, drawnAt: Date.now()};
    $("#drawing").replaceChildren(fresh);
  };
}

async function accuracyView() {
  const [all, ...bands] = board.scores;
  const ahead = row => row === all ? el("b", words.all) : fill(words.from_minutes, {n: row.ahead_from_min});
  return () => put("#accuracy .rows", !all.forecasts ? empty(words.no_scores) : table([
    [words.ahead, ahead],
    [words.scored, row => row.forecasts.toLocaleString("en"), "n"],
    [words.error, row => el("b", row.mae_min.toFixed(2)), "n"],
    [words.baseline_error, row => row.baseline_mae_min.toFixed(2), "n"],
    [words.gain, row => row.baseline_mae_min ? percent(1 - row.mae_min / row.baseline_mae_min) : "", "n"],
    [words.coverage, row => percent(row.coverage_share), "n"],
  ], [...bands, all]));
}

const VIEWS = {trains: trainsView, station: stationView, graph: graphView, accuracy: accuracyView};

function showHeader() {
  const figure = (label, value, kind = "", aside = null) => el("p", el(`b.${kind}`, value, aside && el("small", aside)), label);
  const {running, late, ending_late, out_of_contact} = board.counts, [score] = board.scores;
  put("#clock small", board.now.slice(0, 10));
  put("#clock b", board.now.slice(11, 19));
  put("#figures",
    figure(words.running, running),
    figure(fill(words.late_now, {n: board.late_min}), late),
    figure(words.ending_late, ending_late),
    figure(words["out of contact"], out_of_contact, out_of_contact ? "worse" : ""),
    figure(words.error, decimal(score.mae_min), "", fill(words.baseline, {n: decimal(score.baseline_mae_min)})),
    figure(words.coverage, percent(score.coverage_share) || "–"));
  put("#model", board.model);
  $("#simulated").hidden = !board.simulated;
  $("#replay").hidden = board.replay_speed == null;
  put("#replay", board.replay_speed ? fill(words.replay, {n: board.replay_speed}) : words.replay_stopped);
}

function showWarnings(stale, others = []) {
  document.body.classList.toggle("stale", Boolean(stale));
  put("#pulse", stale ? words.stale : words.live);
  put("#warnings", ...[stale, ...others].filter(Boolean).map(warning => el("p", warning)));
}

async function refresh() {
  const mine = ++turn, {view, name} = place();
  clearTimeout(timer);
  try {
    const fresh = await get("v1/board", {search: $("#search").value});
    if (mine !== turn) return;
    board = fresh;
    const draw = await VIEWS[view](name);
    if (mine !== turn) return;
    lastAnswer = board.now;
    for (const tab of document.querySelectorAll("nav a")) {
      tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
      $(`#${tab.dataset.view}`).hidden = tab.dataset.view !== view;
    }
    showHeader();
    showWarnings(board.stale[0], [...board.stale.slice(1), ...board.problems]);
    await draw();
  } catch (error) {
    console.warn(error);
    if (mine === turn) showWarnings(fill(words.no_answer, {time: lastAnswer?.slice(11, 19) ?? "–"}));
  }
  if (mine === turn) timer = setTimeout(refresh, REFRESH_MS);
}

addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", refresh);
$("#search").addEventListener("input", refresh);
$("#language").addEventListener("click", event => { event.target.hash = location.hash; });
$("#pick").addEventListener("change", ({target}) => {
  location.hash = address("station", target.value.trim());
  target.value = "";
});
$("#drawing").addEventListener("dblclick", () => { graph.key = null; refresh(); });
$("#list").addEventListener("click", ({target}) => {
  if (!target.closest("a")) target.closest("tbody tr")?.querySelector("a.train").click();
});
refresh();
