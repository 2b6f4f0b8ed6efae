begin_version
3
end_version
begin_metric
1
end_metric
5
begin_variable
var0
-1
2
Atom at(a)
Atom at(b)
end_variable
begin_variable
var1
0
2
Atom dark()
NegatedAtom dark()
end_variable
begin_variable
var2
-1
2
Atom lit(a)
NegatedAtom lit(a)
end_variable
begin_variable
var3
-1
2
Atom lit(b)
NegatedAtom lit(b)
end_variable
begin_variable
var4
1
2
Atom visible()
NegatedAtom visible()
end_variable
1
begin_mutex_group
2
0 0
0 1
end_mutex_group
begin_state
0
1
1
1
1
end_state
begin_goal
2
2 1
3 0
end_goal
4
begin_operator
press a
1
0 0
2
1 2 0 2 -1 1
1 2 1 2 -1 0
0
end_operator
begin_operator
press b
1
0 1
2
1 3 0 3 -1 1
1 3 1 3 -1 0
1
end_operator
begin_operator
walk a b
1
4 0
1
0 0 0 1
3
end_operator
begin_operator
walk b a
1
4 0
1
0 0 1 0
3
end_operator
2
begin_rule
2
2 1
3 1
1 1 0
end_rule
begin_rule
1
1 1
4 1 0
end_rule
