/* help.h: the help texts, made from the tables of verbs and options. They go to stdout. */
#pragma once

#include "agent/ctl/verbs.h"

void help_print_overview(void);
void help_print_verb(const Verb *verb);
