/* A traversal of the call graph, like the baseline of Hardt and others ("The
 * PetShop Dataset", 2024). It departs from theirs in asking that a callee moved
 * far enough to account for its caller, and in adding up the scores along the
 * way, so that a long chain of trouble outweighs one odd leaf. */
#include "core/causes/calls.h"

#include "core/base/array.h"

#include <stdlib.h>

enum { DEEPEST = 200 };

/* Of a caller's shift, what a callee must show to account for it. */
#define LEAST_SHARE 0.25

/* A lower score for the symptom's metric is within its usual variation. */
#define LEAST_SUFFERING 1.0

/* A callee that hardly moved does not take on all its callers' trouble. */
#define MOST_GAIN 5.0

/* A role or a host that a Calls line names. */
typedef struct node {
  size_t first_edge, edge_count;
  bool has_hosts, start, silent, needed, entered, left, callee;
  size_t host;       /* the one with the best score */
  double score;      /* of any of its series */
  double suffering;  /* the score of its series of the symptom's metric */
  double share;      /* see fst_symptom_share */
  double inherited;  /* the most that a chain of its callers scored */
  struct node *root; /* where its trouble ends */
} node;

typedef struct {
  size_t caller, callee;
  bool followed;
} edge;

typedef struct {
  fst_names *names;
  node *nodes;
  edge *edges; /* by caller */
  size_t edge_count;
  size_t *order; /* the troubled nodes, each after its callees */
  size_t order_count;
} graph;

static int compare_edges(const void *a, const void *b) {
  const edge *x = a, *y = b;
  return x->caller != y->caller ? FST_COMPARE(x->caller, y->caller)
                                : FST_COMPARE(x->callee, y->callee);
}

static int build(graph *g, const fst_lines *lines) {
  size_t words = 0;
  for (size_t i = 0; i < lines->count; i++)
    words += lines->items[i].count;
  *g = (graph){.names = fst_names_new(),
               .nodes = FST_ARRAY(node, words),
               .edges = FST_ARRAY(edge, words),
               .order = FST_ARRAY(size_t, words)};
  if (!g->names || !g->nodes || !g->edges || !g->order)
    return -ENOMEM;
  for (const fst_line *line = lines->items; line < lines->items + lines->count;
       line++) {
    int caller = fst_names_add(g->names, line->words[0]);
    for (size_t i = 1; i < line->count; i++) {
      int callee = fst_names_add(g->names, line->words[i]);
      if (caller < 0 || callee < 0)
        return -ENOMEM;
      g->edges[g->edge_count++] = (edge){caller, callee, false};
    }
  }
  qsort(g->edges, g->edge_count, sizeof *g->edges, compare_edges);
  for (size_t i = g->edge_count; i--;) {
    g->nodes[g->edges[i].caller].first_edge = i;
    g->nodes[g->edges[i].caller].edge_count++;
  }
  return 0;
}

/* A host's own name comes before its role's. NULL if neither is named. */
static node *node_of(const graph *g, const fst_symptom *symptom, size_t host) {
  int number = fst_names_find(g->names, symptom->frame->hosts[host].name);
  if (number < 0)
    number = fst_names_find(g->names, fst_causes_role(symptom->causes, host));
  return number < 0 ? NULL : &g->nodes[number];
}

static void add_host(node *own, const fst_symptom *symptom, size_t host,
                     fst_evidence *evidence) {
  double share = fst_symptom_share(symptom, host);
  own->share = own->has_hosts ? fmax(own->share, share) : share;
  own->host = own->has_hosts ? own->host : host;
  own->has_hosts = true;
  size_t count = fst_baseline_evidence(symptom->causes->baseline,
                                       symptom->frame, host, evidence);
  bool measured = !symptom->causes->slo;
  for (const fst_evidence *e = evidence; e < evidence + count; e++) {
    measured |= symptom->uses[e->metric] == FST_USE_SYMPTOM;
    fst_judgement verdict = fst_symptom_score(symptom, *e);
    double score = symptom->uses[e->metric] == FST_USE_NONE ? 0 : verdict.score;
    if ((int)e->metric == symptom->metric)
      own->suffering = fmax(own->suffering, score);
    if (score > own->score) {
      own->score = score;
      own->host = host;
      own->silent = isnan(verdict.now);
    }
  }
  own->start |= measured && fst_symptom_is_on(symptom, host);
}

/* `share` is the caller's. */
static bool accounts_for(const node *callee, double share) {
  if (isnan(callee->share))
    return callee->score >= 2 * FST_NOTABLE_SCORE;
  return callee->suffering >= LEAST_SUFFERING &&
         callee->share >= LEAST_SHARE * fmin(share, 1);
}

static void mark_needed(graph *g, node *own, size_t depth) {
  if (own->needed || depth > DEEPEST)
    return;
  own->needed = true;
  for (size_t i = 0; i < own->edge_count; i++)
    mark_needed(g, &g->nodes[g->edges[own->first_edge + i].callee], depth + 1);
}

/* Sets `root`, which stays NULL for a node without hosts that leads to none. */
static void descend(graph *g, node *own, double share, size_t depth) {
  own->entered = true;
  if (own->has_hosts && !isnan(own->share))
    share = own->share;
  for (size_t i = 0; i < own->edge_count && depth < DEEPEST; i++) {
    edge *call = &g->edges[own->first_edge + i];
    node *callee = &g->nodes[call->callee];
    /* What only a silent caller calls falls silent too. */
    if (callee->has_hosts &&
        (!accounts_for(callee, share) || (own->silent && callee->silent)))
      continue;
    if (!callee->entered)
      descend(g, callee, share, depth + 1);
    if (!callee->left || !callee->root) /* a circle, or a dead end */
      continue;
    call->followed = callee->callee = true;
    if (!own->root || callee->root->score > own->root->score)
      own->root = callee->root;
  }
  if (!own->root && own->has_hosts)
    own->root = own;
  own->left = true;
  g->order[g->order_count++] = own - g->nodes;
}

static void traverse(graph *g) {
  size_t count = fst_names_end(g->names);
  bool any = false;
  for (size_t i = 0; i < count; i++)
    any |= g->nodes[i].start;
  for (node *own = g->nodes; own < g->nodes + count; own++) {
    /* A symptom that is measured outside the graph may depend on all of it. */
    if (any && !own->start)
      continue;
    mark_needed(g, own, 0);
    if (!own->entered &&
        (any ? !(own->share < LEAST_SHARE) : accounts_for(own, 1)))
      descend(g, own, 1, 0);
  }
  for (size_t i = g->order_count; i--;) {
    const node *own = &g->nodes[g->order[i]];
    for (size_t j = 0; j < own->edge_count; j++) {
      const edge *call = &g->edges[own->first_edge + j];
      node *callee = &g->nodes[call->callee];
      if (call->followed)
        callee->inherited =
            fmax(callee->inherited, own->inherited + own->score);
    }
  }
}

static fst_call call_of(const node *own) {
  if (!own)
    return (fst_call){.place = FST_CALL_UNSTATED};
  if (!own->root)
    return (fst_call){.place =
                          own->needed ? FST_CALL_ASIDE : FST_CALL_UNRELATED};
  if (own->root != own)
    return (fst_call){FST_CALL_PASSED, own->callee, .blamed = own->root->host};
  return (fst_call){
      FST_CALL_DEEPEST, own->callee,
      .weight =
          own->callee ? fmin(1 + own->inherited / own->score, MOST_GAIN) : 1};
}

int fst_follow_calls(const fst_symptom *symptom, fst_evidence *evidence,
                     fst_call *calls) {
  graph g;
  int status = build(&g, &fst_baseline_fleet(symptom->causes->baseline)->calls);
  size_t hosts = status < 0 ? 0 : symptom->frame->host_count;
  for (size_t host = 0; host < hosts; host++) {
    node *own = node_of(&g, symptom, host);
    if (own)
      add_host(own, symptom, host, evidence);
  }
  if (hosts)
    traverse(&g);
  for (size_t host = 0; host < hosts; host++)
    calls[host] = call_of(node_of(&g, symptom, host));
  fst_names_free(g.names);
  free(g.nodes);
  free(g.edges);
  free(g.order);
  return status;
}
