package eval
import ("testing";"time";"laggard/internal/eval/sim";"os";"fmt";"strconv";"strings";"sort";"runtime/debug")
func envI(k string,d int)int{ if v,err:=strconv.Atoi(os.Getenv(k));err==nil{return v}; return d}
func want(n string) bool { o:=os.Getenv("ONLY"); if o==""{return true}; for _,x:=range strings.Split(o,","){ if x==n{return true}}; return false }
func TestE(t *testing.T){
 debug.SetGCPercent(400)
 e:=newEvaluation(Options{Tuning:true,Default:true,Verbose:true,Corpus:"/work/shared/data",Recordings:"deploy/lab/recordings"})
 var runs []run; sc,_:=strconv.ParseFloat(os.Getenv("SC"),64); if sc==0{sc=1}; off:=envI("OFF",0); seed:=envI("SEED",-1)
 for _,set:=range strings.Split(os.Getenv("SETS"),","){ switch set{
 case "f": for _,f:=range sim.Faults(){ if want(f.Name){ for i:=range int(sc*float64(f.Runs)){ if seed>=0&&i+off!=seed{continue}; r,s:=simulated(Faults,f,uint64(i+off),0); s.SampleEvery=10*time.Minute; r.samples=s.Samples(); runs=append(runs,r)}}}
 case "5","50": n,_:=strconv.Atoi(set); for _,f:=range sim.Traps(){ if want(f.Name){ for i:=range int(sc*map[int]float64{5:35,50:14}[n]){ if seed>=0&&i+off!=seed{continue}; r,s:=simulated(Traps,f,uint64(i+off),n); s.SampleEvery=10*time.Minute; r.samples=s.Samples(); r.set=Set("t"+set); runs=append(runs,r)}}}
 case "lab": r,_:=e.runsOf(Lab); for _,x:=range r{x.tuning=true; x.scenario="lab"; if strings.Contains(x.name,os.Getenv("NAME")){runs=append(runs,x)}}
 case "fb": r,_:=e.runsOf(FlowBench); for _,x:=range r{ x.set=Set("fb"+x.scenario); if x.tuning&&strings.Contains(x.name,os.Getenv("NAME")){runs=append(runs,x)}}
 }}
 if err:=e.scoreAll(runs);err!=nil{t.Fatal(err)}
 sets:=map[string]*tally{}; by:=map[string]map[string][2]int{}; var busy tally
 for _,r:=range e.results{ k:=string(r.set); if sets[k]==nil{sets[k]=&tally{};by[k]=map[string][2]int{}}; d:=r.detectors[0]; sets[k].add(d); v:=by[k][r.scenario]; v[0]+=d.missed; v[1]+=d.wrong; by[k][r.scenario]=v; if r.scenario==sim.Busy2x{busy.add(d)}
  if os.Getenv("V")!=""{ for _,m:=range r.mistakes{ if m.what!="cause"{fmt.Printf("%s %s %s %s %s %s %.60s\n",k,r.scenario,r.name,m.what,m.host,m.at.Format("15:04:05"),m.detail)}}} }
 var ks []string; for k:=range sets{ks=append(ks,k)}; sort.Strings(ks)
 for _,k:=range ks{ s:=sets[k]; fmt.Printf("%s found %d miss %d wrong %d rep %d R %.3f F1 %.3f rate %.2f |",k,s.found,s.missed,s.wrong,s.repeats,s.recall(),s.f1(),s.falseRate()); var l []string; for n,v:=range by[k]{ if v!=[2]int{}{l=append(l,fmt.Sprintf("%s:%d/%d",n,v[0],v[1]))}}; sort.Strings(l); fmt.Println(l) }
 if busy.runs>0{fmt.Printf("ttd %.2f\n",median(busy.lengths))}
}
